/* What the engine's cache model found. It follows the counters in each thread's extent. */
#ifndef TARE_WIRE_MISSES_H
#define TARE_WIRE_MISSES_H

#include "wire/cache_counts.h"
#include "wire/record.h"

#define MISSES_OFFSET ((uint64_t)MAX_COUNTERS * sizeof(uint64_t))
#define MAX_MISS_ROWS 400000U

/* One instruction may have several rows. Once they are full, the last takes all the rest. */
struct miss_row {
    uint64_t address;
    uint32_t mapping, unused;
    struct cache_counts counts;
};

struct misses {
    uint64_t new_pages; /* that this thread was the first of its process to touch */
    uint64_t row_count;
    struct miss_row rows[MAX_MISS_ROWS];
};

#endif
