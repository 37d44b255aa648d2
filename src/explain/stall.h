/* Time stalled on memory, and memory traffic, from samples and a cache model's misses:
 *
 *     memory_model_run(&options, &profile, &evidence, &error);
 *     stall_estimate(&profile, &evidence, &estimate);
 */
#ifndef TARE_EXPLAIN_STALL_H
#define TARE_EXPLAIN_STALL_H

#include "collect/memory_model.h"

/* Seconds are user CPU time in the native run. The stall fraction is stalled / seconds. */
struct stall_cost {
    double seconds;
    double stalled, stalled_low, stalled_high; /* 0 <= low <= stalled <= high <= seconds */
    double
        streaming; /* the part of `stalled` on lines that came in order: bandwidth, not latency */
    uint64_t samples;
    uint64_t read_bytes, write_bytes;
};

struct stall_line {
    uint32_t function; /* in the profile */
    uint32_t line;
    const char *file; /* in the profile's arena */
    struct stall_cost cost;
};

struct stall_interval {
    double start, end; /* wall seconds since the program started */
    struct stall_cost cost;
};

struct stall_estimate {
    struct stall_cost total;
    ARRAY(struct stall_cost) functions;     /* one for each of the profile's, in its order */
    ARRAY(struct stall_line) lines;         /* with stall or traffic; the most stalled first */
    ARRAY(struct stall_interval) intervals; /* of equal length; none if too short to sample */
};

void stall_estimate(const struct profile *profile, const struct memory_evidence *evidence,
                    struct stall_estimate *estimate);
void stall_estimate_free(struct stall_estimate *estimate);

/* The fraction with its bounds. With too few samples it is missing, and says so. */
struct figure stall_fraction(const struct stall_cost *cost);

#endif
