#include "engine/memory/simulate.h"

#include "engine/core/recorder.h"
#include "engine/translate/cache.h"

#define DIRECTION_FLAG 0x400U

/* The pages touched have a bit each, in one bitmap for each gibibyte of addresses in use. */
#define PAGES_PER_BITMAP (UINT64_C(1) << 18)
#define BITMAP_SLOTS (UINT64_C(1) << 17)
#define MAX_BITMAPS 2048U

_Static_assert(MISSES_OFFSET + sizeof(struct simulation) <= EXTENT_SIZE, "it fits in an extent");

/* What the threads share. A forked child carries on with a copy. */
static struct shared {
    _Atomic uint32_t bitmap_count;
    _Atomic uint32_t bitmap_of[BITMAP_SLOTS]; /* plus one */
    _Atomic uint64_t bitmaps[MAX_BITMAPS][PAGES_PER_BITMAP / 64];
} * shared;
static void *last_level;

static struct simulation *simulation_of(struct thread *thread)
{
    return (struct simulation *)((uint8_t *)thread_counters(thread) + MISSES_OFFSET);
}

static bool is_first_touch(uint64_t page)
{
    _Atomic uint32_t *slot = &shared->bitmap_of[page / PAGES_PER_BITMAP % BITMAP_SLOTS];
    uint64_t bit = UINT64_C(1) << page % 64;
    _Atomic uint64_t *word;

    if (!*slot)
        atomic_compare_exchange_strong(slot, &(uint32_t){0}, ++shared->bitmap_count);
    word = &shared->bitmaps[(*slot - 1) % MAX_BITMAPS][page % PAGES_PER_BITMAP / 64];
    return !(*word & bit) && !(atomic_fetch_or(word, bit) & bit);
}

static struct cache_counts *counts_of(struct simulation *simulation, const struct site *site)
{
    struct misses *misses = &simulation->misses;
    uint32_t *row = &simulation->row_of_site[site->number];

    if (!*row) {
        if (misses->row_count < MAX_MISS_ROWS) {
            misses->rows[misses->row_count].address = site->address;
            misses->rows[misses->row_count].mapping = site->mapping;
            misses->row_count++;
        }
        *row = (uint32_t)misses->row_count;
    }
    return &misses->rows[*row - 1].counts;
}

/* These three stay out of line, so that the commonest call saves no registers. */
__attribute__((noinline)) static void simulate(struct simulation *simulation,
                                               const struct site *site, uint64_t address,
                                               enum cache_access access)
{
    struct cache_outcome outcome = cache_model_access(&simulation->model, address, access);

    if (outcome.levels_missed || outcome.written)
        cache_counts_note(counts_of(simulation, site), outcome);
    if (outcome.tlb_miss)
        simulation->misses.new_pages += is_first_touch(address / CACHE_PAGE_BYTES);
}

/* The instruction has run, so the address is just past the last element. */
__attribute__((noinline)) static void simulate_string(struct simulation *simulation,
                                                      const struct site *site, uint64_t count)
{
    uint64_t bytes = count * site->element_bytes;
    bool downwards = __builtin_ia32_readeflags_u64() & DIRECTION_FLAG;
    uint64_t start = simulation->address + (downwards ? site->element_bytes : -bytes);

    for (uint64_t line = align_down(start, CACHE_LINE_BYTES); bytes && line < start + bytes;
         line += CACHE_LINE_BYTES) {
        bool whole = line >= start && line + CACHE_LINE_BYTES <= start + bytes;

        simulate(simulation, site, line,
                 whole && site->access == ACCESS_STORE ? ACCESS_OVERWRITE : site->access);
    }
}

/* Every lane counts, whatever the mask. */
__attribute__((noinline)) static void simulate_gather(struct simulation *simulation,
                                                      const struct site *site)
{
    for (unsigned lane = 0; lane < site->lanes; lane++) {
        int64_t index = site->element_bytes == 4 ? ((const int32_t *)simulation->indexes)[lane]
                                                 : ((const int64_t *)simulation->indexes)[lane];

        simulate(simulation, site, simulation->address + ((uint64_t)index << site->shift),
                 site->access);
    }
}

/* The line that leaves the filter waits beside it, so that two lines which share an entry need
 * not go through the model each time that they take turns. */
static void simulate_plain(struct simulation *simulation, const struct site *site)
{
    uint64_t line = simulation->address / CACHE_LINE_BYTES;
    uint64_t key = -(4 * line * CACHE_LINE_BYTES);
    bool for_stores = uses_store_filter(site->access);
    uint64_t *entry = &simulation->filters[for_stores][line % FILTER_LINES];
    uint64_t *displaced = &simulation->displaced[for_stores][line % FILTER_LINES];
    bool is_back = *displaced == key;

    /* The program's own miss then overlaps the model's work. */
    __builtin_prefetch((const void *)simulation->address);
    *displaced = *entry;
    *entry = key;
    if (!is_back)
        simulate(simulation, site, simulation->address, site->access);
}

static void simulate_from_cache(struct thread *thread, uint32_t reference, uint64_t sp)
{
    struct simulation *simulation = simulation_of(thread);
    const struct site *site = heap_object(reference);

    (void)sp;
    if (site->kind == SITE_PLAIN)
        simulate_plain(simulation, site);
    else if (site->kind == SITE_STRING)
        simulate_string(simulation, site, thread->rep_count - simulation->count_left);
    else
        simulate_gather(simulation, site);
}

void simulation_join(struct thread *thread)
{
    struct simulation *simulation = simulation_of(thread);
    const unsigned last = CACHE_LEVELS - 1;

    if (!options.addresses)
        return;
    if (!shared) {
        shared = reserve_memory(sizeof *shared, PAGE_BYTES);
        last_level = reserve_memory(cache_level_memory(options.cache_lines[last]), PAGE_BYTES);
    }
    for (unsigned level = 0; level < last; level++)
        cache_level_init(&simulation->model.levels[level],
                         smaller(options.cache_lines[level], PRIVATE_ENTRIES / last),
                         simulation->private_entries + (size_t)level * (PRIVATE_ENTRIES / last));
    cache_level_init(&simulation->model.levels[last], options.cache_lines[last], last_level);
    thread->helper = simulate_from_cache;
}
