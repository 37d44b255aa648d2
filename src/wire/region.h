/* What libtare and tare agree on about regions. All of it is stored in files: only append. */
#ifndef TARE_WIRE_REGION_H
#define TARE_WIRE_REGION_H

#include <stdint.h>

/* A pass is of one kind: clean, or the first of these disturbances that it met. */
enum pass_kind {
    PASS_CLEAN,
    PASS_MIGRATED,
    PASS_SWITCHED,
    PASS_FAULTED,
    PASS_MULTIPLEXED,
    PASS_INTERRUPTED,
    PASS_KINDS
};

/* The values of enum figure_source that regions use. */
enum region_source {
    REGION_SOURCE_EXACT,
    REGION_SOURCE_PMU,
    REGION_SOURCE_KERNEL,
    REGION_SOURCE_CLOCK,
};

enum region_problem {
    PROBLEM_NULL_REGION,
    PROBLEM_UNMATCHED_END,
    PROBLEM_UNFINISHED_PASS,
    PROBLEM_PASS_OUT_OF_ORDER,
    PROBLEM_TOO_DEEP,
    PROBLEM_REENTERED,
    PROBLEM_FORK_IN_REGION,
    PROBLEM_NAME_TOO_LONG,
    PROBLEM_TOO_MANY_REGIONS,
    PROBLEM_TOO_MANY_THREADS,
    PROBLEM_NO_ROOM,
    PROBLEM_UNKNOWN_EVENT,
    PROBLEM_TOO_MANY_EVENTS,
    PROBLEM_NO_DESCRIPTOR,
    PROBLEM_NO_LOCKED_MEMORY,
    PROBLEM_THREAD_WITHOUT_EVENTS,
    PROBLEM_NOT_LIVE,
    PROBLEM_WRITE_FAILED,
    REGION_PROBLEMS
};

/* One counter over a set of passes. Times are in nanoseconds. */
struct moments {
    uint64_t passes, sum, min, max;
    double squares; /* the sum of each value's square */
};

static inline void moments_add(struct moments *total, const struct moments *part)
{
    if (!part->passes)
        return;
    if (!total->passes || part->min < total->min)
        total->min = part->min;
    if (part->max > total->max)
        total->max = part->max;
    total->passes += part->passes;
    total->sum += part->sum;
    total->squares += part->squares;
}

/* Histograms have a bucket for each value below 32, then 16 to each power of two. The last one
 * takes everything from about 2^44 up. */
enum {
    BUCKET_BITS = 4,
    REGION_BUCKETS = (44 - BUCKET_BITS + 1) << BUCKET_BITS
};

static inline unsigned bucket_of(uint64_t value)
{
    unsigned shift = 63 - BUCKET_BITS - (unsigned)__builtin_clzll(value | 1U << BUCKET_BITS);
    unsigned bucket = (shift << BUCKET_BITS) + (unsigned)(value >> shift);
    return bucket < REGION_BUCKETS ? bucket : REGION_BUCKETS - 1;
}

/* The least value in a bucket. */
static inline uint64_t bucket_start(unsigned bucket)
{
    unsigned shift = bucket >> BUCKET_BITS ? (bucket >> BUCKET_BITS) - 1 : 0;
    return (uint64_t)(bucket - (shift << BUCKET_BITS)) << shift;
}

#endif
