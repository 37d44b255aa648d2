#include "engine/translate/cache.h"

#include <sys/mman.h>

#include "engine/core/recorder.h"
#include "engine/memory/probe.h"
#include "engine/pin/pin.h"
#include "engine/translate/block.h"

#define DEFAULT_CODE_SIZE MIB(160)
#define SMALLEST_CODE_SIZE (UINT64_C(128) << 10)
#define HEAP_SIZE MIB(160) /* references must fit in 28 bits */
#define MARKS_SIZE MIB(32)
#define MARKS_PER_AREA (MARKS_SIZE / sizeof(struct mark))

/* A huge page pays only once a program has shown that it is not tiny. */
#define SMALL_PAGES_SIZE (UINT64_C(256) << 10)

/* The most that one block can take. */
#define BLOCK_CODE_SIZE (MAX_BLOCK_INSTRUCTIONS * (48U + probe_code_size()) + 2048U)
#define BLOCK_MARKS (MAX_BLOCK_INSTRUCTIONS * 2U + 8U)
#define BLOCK_HEAP_SIZE 1024U
#define BLOCK_LOG_SIZE 1024U
#define BLOCK_COUNTERS 8U

/* For what cannot wait for a flush: new threads, and where each thread stopped. */
#define SPARE_SIZE ((uint32_t)MIB(2))
#define SPARE_COUNTERS 32768U

struct cache cache;
static uint8_t *memory;
static uint64_t memory_size;

static uint8_t *carve(uint8_t **next, uint64_t size)
{
    uint8_t *start = *next + HUGE_PAGE_BYTES - SMALL_PAGES_SIZE;

    *next += HUGE_PAGE_BYTES + align_up(size, HUGE_PAGE_BYTES);
    sys(madvise, start + SMALL_PAGES_SIZE, size, MADV_HUGEPAGE);
    return start;
}

static void carve_code(struct area *area, uint8_t **next, uint64_t size)
{
    area->start = carve(next, size);
    area->end = area->start + size;
}

void cache_create(void)
{
    uint64_t code_size = options.cache_size ? options.cache_size : DEFAULT_CODE_SIZE;
    uint8_t *next;

    code_size = align_up(larger(smaller(code_size, MIB(1024)), SMALLEST_CODE_SIZE), 4 * PAGE_BYTES);
    memory_size = code_size + HEAP_SIZE + 2 * MARKS_SIZE + 8 * HUGE_PAGE_BYTES;
    next = memory = pinned & PIN_LAYOUT ? layout_place_cache(memory_size)
                                        : reserve_memory(memory_size, HUGE_PAGE_BYTES);
    cache.start = next;
    carve_code(&cache.hot, &next, code_size / 4);
    carve_code(&cache.cold, &next, code_size - code_size / 4);
    cache.end = next;
    cache.heap = carve(&next, HEAP_SIZE);
    cache.hot.marks = (struct mark *)carve(&next, MARKS_SIZE);
    cache.cold.marks = (struct mark *)carve(&next, MARKS_SIZE);
    if (sys(mprotect, cache.start, cache.end - cache.start, PROT_READ | PROT_WRITE | PROT_EXEC) < 0)
        give_up("this system forbids writable, executable memory, which the translator needs; "
                "use --step");
    /* A forked child starts afresh, so copying any of this would only slow fork down. */
    sys(madvise, memory, memory_size, MADV_WIPEONFORK);
}

void cache_empty(void)
{
    sys(madvise, memory, memory_size, MADV_DONTNEED);
    cache.cold.next = cache.cold.start;
    cache.hot.next = cache.hot.start;
    cache.cold.mark_count = cache.hot.mark_count = 0;
    cache.heap_next = cache.heap + 8; /* reference 0 is no object */
}

static bool area_has_room(const struct area *area, uint64_t blocks)
{
    return area->next + blocks * BLOCK_CODE_SIZE < area->end &&
           area->mark_count + blocks * BLOCK_MARKS < MARKS_PER_AREA;
}

bool cache_has_room(unsigned blocks)
{
    return area_has_room(&cache.cold, blocks) && area_has_room(&cache.hot, blocks) &&
           heap_reference(cache.heap_next) + blocks * BLOCK_HEAP_SIZE + SPARE_SIZE < HEAP_SIZE &&
           record_has_room(blocks * BLOCK_LOG_SIZE + SPARE_SIZE,
                           blocks * BLOCK_COUNTERS + SPARE_COUNTERS);
}

unsigned cache_unit_limit(void)
{
    return (unsigned)(cache.hot.end - cache.hot.start) / BLOCK_CODE_SIZE / 2;
}

bool cache_memory_overlaps(uint64_t start, uint64_t end)
{
    return start < (uint64_t)memory + memory_size && (uint64_t)memory < end;
}

const struct mark *mark_at(uint64_t address)
{
    const struct area *area = address < (uint64_t)cache.hot.end ? &cache.hot : &cache.cold;
    uint32_t host = (uint32_t)(address - (uint64_t)cache.start);
    uint32_t low = 0;
    uint32_t high = area->mark_count;

    while (low < high) {
        uint32_t middle = (low + high) / 2;

        if (area->marks[middle].host <= host)
            low = middle + 1;
        else
            high = middle;
    }
    return low && host - area->marks[low - 1].host < area->marks[low - 1].length
               ? &area->marks[low - 1]
               : NULL;
}
