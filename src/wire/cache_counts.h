/* What the cache model counts. */
#ifndef TARE_WIRE_CACHE_COUNTS_H
#define TARE_WIRE_CACHE_COUNTS_H

#include <stdint.h>

#define CACHE_LEVELS 3

/* In lines, but for the TLB. */
struct cache_counts {
    uint64_t missed[CACHE_LEVELS];   /* by each level; the last level's are read from memory */
    uint64_t in_order[CACHE_LEVELS]; /* of those, the ones next to a line that had just missed */
    uint64_t written; /* to memory: counted when a line gets dirty, not as it leaves */
    uint64_t tlb_misses;
};

#endif
