/* Three levels of write-back, write-allocate cache and a TLB, each replacing the least recently
 * used. It is compiled into the engine too, so it uses no libc, floating point or allocation. */
#ifndef TARE_MEMORY_CACHE_MODEL_H
#define TARE_MEMORY_CACHE_MODEL_H

#include <stdbool.h>
#include <stdint.h>

#include "wire/cache_counts.h"

#define CACHE_LINE_BYTES UINT64_C(64)
#define CACHE_PAGE_BYTES UINT64_C(4096)
#define CACHE_WAYS 8U
#define CACHE_TLB_SETS UINT64_C(256)
#define CACHE_STREAMS 64U
#define CACHE_STREAM_STEP UINT64_C(4) /* the most lines from one miss to the next of a stream */

enum cache_access {
    ACCESS_LOAD,
    ACCESS_STORE,
    ACCESS_PREFETCH,
    ACCESS_OVERWRITE, /* a store of a whole line, as by a string instruction: it reads nothing */
    ACCESS_BYPASS,    /* a non-temporal store: it reads nothing, and leaves the line in no cache */
};

/* Each set has CACHE_WAYS entries, the most recently used first. Zeroed entries are empty. */
struct cache_level {
    uint64_t *entries;
    uint32_t sets;
};

/* One thread's view. Threads share the last level's entries without a lock: a race can lose a line
 * or double it, which changes a count by one. */
struct cache_model {
    struct cache_level levels[CACHE_LEVELS];
    uint64_t tlb[CACHE_TLB_SETS * CACHE_WAYS];
    uint64_t streams[CACHE_STREAMS]; /* the latest line to miss in each of some pages */
};

/* What one access did. */
struct cache_outcome {
    uint8_t levels_missed;
    bool in_order, written, tlb_miss;
};

/* The size of the zeroed memory that cache_level_init needs, for a cache of this many lines. */
uint64_t cache_level_memory(uint64_t lines);
void cache_level_init(struct cache_level *level, uint64_t lines, void *memory);
uint32_t cache_level_set(const struct cache_level *level, uint64_t line);

struct cache_outcome cache_model_access(struct cache_model *model, uint64_t address,
                                        enum cache_access access);

static inline void cache_counts_note(struct cache_counts *counts, struct cache_outcome outcome)
{
    for (unsigned level = 0; level < CACHE_LEVELS; level++) {
        bool missed = level < outcome.levels_missed;

        counts->missed[level] += missed;
        counts->in_order[level] += missed & outcome.in_order;
    }
    counts->written += outcome.written;
    counts->tlb_misses += outcome.tlb_miss;
}

void cache_counts_add(struct cache_counts *sum, const struct cache_counts *more);

#endif
