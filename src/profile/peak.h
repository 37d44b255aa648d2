/* What a machine's memory can do, as measured: bandwidth, latency and the caches that show in it.
 */
#ifndef TARE_PROFILE_PEAK_H
#define TARE_PROFILE_PEAK_H

#include <stdbool.h>

#include "base/array.h"

/* Stored in profiles: only append. */
enum peak_kernel {
    PEAK_LOAD,
    PEAK_STORE,
    PEAK_COPY,
    PEAK_TRIAD,
    PEAK_KERNEL_LIMIT
};

struct peak_bandwidth {
    enum peak_kernel kernel;
    bool non_temporal;
    uint32_t threads, vector_bytes;
    uint64_t working_set; /* bytes, of all threads together */
    /* Bytes of traffic a second over the passes, write-allocate reads included. */
    double best, median, worst;
};

/* The time of one dependent load at random in a working set of this size. */
struct peak_latency {
    uint64_t bytes;
    double seconds;
};

struct peak_cache {
    uint64_t bytes;        /* that a program gets */
    uint64_t stated_bytes; /* by the kernel, or 0 */
    double seconds;        /* for a hit */
};

struct peak {
    ARRAY(struct peak_bandwidth) bandwidth; /* by threads, fewest first */
    ARRAY(struct peak_latency) latency;     /* smallest first */
    ARRAY(struct peak_cache) caches;        /* nearest first */
    double memory_seconds;                  /* for a load that misses them all */
};

const char *peak_kernel_name(enum peak_kernel kernel);

/* For each element that a kernel handles: how many it names, and how many cross the bus. */
unsigned peak_elements_named(enum peak_kernel kernel);
unsigned peak_elements_moved(enum peak_kernel kernel, bool non_temporal);

/* The best pass without its write-allocate reads, as STREAM and likwid-bench count. */
double peak_useful_rate(const struct peak_bandwidth *row);

/* The most bytes a second that so many threads can move, if `write_share` of them are writes.
 * 0 if no bandwidth was measured. */
double peak_limit(const struct peak *peak, double threads, double write_share);

void peak_free(struct peak *peak);

#endif
