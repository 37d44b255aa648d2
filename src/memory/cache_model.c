/* An entry is a line's number plus one, shifted left to make room for DIRTY. Only the last level
 * decides what is written to memory. Nearer levels use the bit to remember that it has been told.
 */
#include "memory/cache_model.h"

#define DIRTY UINT64_C(1)
#define LINES_PER_PAGE (CACHE_PAGE_BYTES / CACHE_LINE_BYTES)
#define GOLDEN UINT64_C(0x9e3779b97f4a7c15)

static uint32_t sets_for(uint64_t lines)
{
    return lines < CACHE_WAYS ? 1 : (uint32_t)(lines / CACHE_WAYS);
}

uint64_t cache_level_memory(uint64_t lines)
{
    return (uint64_t)sets_for(lines) * CACHE_WAYS * sizeof(uint64_t);
}

void cache_level_init(struct cache_level *level, uint64_t lines, void *memory)
{
    level->entries = memory;
    level->sets = sets_for(lines);
}

/* Real caches go by physical addresses, which scatter a program's pages. So a page starts at an
 * arbitrary set, and its lines follow. Multiples of GOLDEN spread consecutive pages evenly. */
uint32_t cache_level_set(const struct cache_level *level, uint64_t line)
{
    uint64_t page = line / LINES_PER_PAGE;
    uint64_t set;

    if (level->sets <= LINES_PER_PAGE)
        return (uint32_t)(line % LINES_PER_PAGE * level->sets / LINES_PER_PAGE);
    set = (((page * GOLDEN >> 32) * level->sets) >> 32) + line % LINES_PER_PAGE;
    return (uint32_t)(set < level->sets ? set : set - level->sets);
}

static inline uint64_t *set_of(const struct cache_level *level, uint64_t line)
{
    return level->entries + (uint64_t)cache_level_set(level, line) * CACHE_WAYS;
}

/* Makes the line the set's most recent. Returns the entry that it had, or 0. */
static inline uint64_t touch(uint64_t *set, uint64_t line, uint64_t dirty)
{
    uint64_t wanted = (line + 1) << 1;
    uint64_t moving = wanted | dirty;

#pragma GCC unroll 8
    for (unsigned way = 0; way < CACHE_WAYS; way++) {
        uint64_t entry = set[way];

        set[way] = moving;
        if ((entry ^ wanted) <= DIRTY) {
            set[0] = entry | dirty;
            return entry;
        }
        moving = entry;
    }
    return 0;
}

static void drop(uint64_t *set, uint64_t line)
{
    bool found = false;

    for (unsigned way = 0; way < CACHE_WAYS; way++) {
        found |= set[way] >> 1 == line + 1;
        if (found)
            set[way] = way + 1 < CACHE_WAYS ? set[way + 1] : 0;
    }
}

static uint64_t *stream_of(struct cache_model *model, uint64_t line)
{
    uint64_t hash = line / LINES_PER_PAGE * GOLDEN;

    /* Twice, or two streams at a fixed distance could collide in every page. */
    return &model->streams[((hash ^ hash >> 32) * GOLDEN >> 32) % CACHE_STREAMS];
}

/* What a prefetcher follows: small steps, either way, within a page. */
static bool continues_stream(struct cache_model *model, uint64_t line)
{
    uint64_t *latest = stream_of(model, line);
    bool continues = line - *latest + CACHE_STREAM_STEP <= 2 * CACHE_STREAM_STEP;

    *latest = line;
    return continues;
}

/* Stores to one line in a row are combined, and reach memory once. */
static struct cache_outcome bypass(struct cache_model *model, uint64_t line)
{
    struct cache_outcome outcome = {.written = *stream_of(model, line) != line};

    continues_stream(model, line);
    for (unsigned level = 0; level < CACHE_LEVELS; level++)
        drop(set_of(&model->levels[level], line), line);
    return outcome;
}

struct cache_outcome cache_model_access(struct cache_model *model, uint64_t address,
                                        enum cache_access access)
{
    uint64_t line = address / CACHE_LINE_BYTES;
    uint64_t page = address / CACHE_PAGE_BYTES;
    uint64_t dirty = access == ACCESS_STORE || access == ACCESS_OVERWRITE ? DIRTY : 0;
    struct cache_outcome outcome = {0};
    bool found = false;

    /* The last level's entries are too many for the real caches, so their miss starts early. */
    __builtin_prefetch(set_of(&model->levels[CACHE_LEVELS - 1], line));
    if (access == ACCESS_BYPASS) {
        outcome = bypass(model, line);
    } else {
#pragma GCC unroll 3
        for (unsigned level = 0; level < CACHE_LEVELS; level++) {
            uint64_t entry = touch(set_of(&model->levels[level], line), line, dirty);

            found |= entry != 0;
            outcome.levels_missed = (uint8_t)(outcome.levels_missed + !found);
            outcome.written = dirty & ~entry;
            if (found && !outcome.written)
                break;
        }
        if (!outcome.levels_missed)
            return outcome;
        outcome.in_order = continues_stream(model, line);
    }
    if (access == ACCESS_OVERWRITE && !found)
        outcome.levels_missed = CACHE_LEVELS - 1;
    outcome.tlb_miss = !touch(model->tlb + page % CACHE_TLB_SETS * CACHE_WAYS, page, 0);
    return outcome;
}

void cache_counts_add(struct cache_counts *sum, const struct cache_counts *more)
{
    for (unsigned level = 0; level < CACHE_LEVELS; level++) {
        sum->missed[level] += more->missed[level];
        sum->in_order[level] += more->in_order[level];
    }
    sum->written += more->written;
    sum->tlb_misses += more->tlb_misses;
}
