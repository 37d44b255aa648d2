/* The live segment: a sealed memfd in which a process keeps its regions' figures. tare reaches it
 * through /proc/PID/fd, so the kernel keeps other users out and nothing outlives the process.
 *
 * Each cell has one writer, and its words only grow (but for a minimum). So nobody locks, and a
 * reader is at worst one pass out between two words. */
#ifndef TARE_WIRE_REGION_SEGMENT_H
#define TARE_WIRE_REGION_SEGMENT_H

#include <stddef.h>

#include "wire/region.h"

#define SEGMENT_NAME "tare-regions"
#define SEGMENT_MAGIC 0x4556494c45524154 /* "TARELIVE" */

enum {
    SEGMENT_VERSION = 1,
    SEGMENT_REGIONS = 1024,
    SEGMENT_NAME_SIZE = 256,
    SEGMENT_EVENTS = 8,
};

enum region_counter {
    COUNTER_TIME,
    COUNTER_CPU_TIME,
    /* These five are mostly 0, and a cell leaves their zeros out. */
    COUNTER_SWITCHES,
    COUNTER_MIGRATIONS,
    COUNTER_FAULTS,
    COUNTER_ALLOCATIONS,
    COUNTER_ALLOCATED_BYTES,
    /* The events that opened follow, and then those that are missing. */
    COUNTER_FIRST_EVENT,
    REGION_COUNTERS = COUNTER_FIRST_EVENT + SEGMENT_EVENTS
};

struct segment_counter {
    char name[64];
    char missing[444]; /* the cause and the fix, or empty */
    uint32_t source;
};

struct segment {
    uint64_t magic; /* written last */
    uint32_t version;
    uint32_t pid; /* in its own namespace */
    uint32_t counter_count;
    uint32_t cell_counters; /* how many of the counters have room in a cell */
    uint64_t cells_claimed; /* may pass the number that fit */
    uint64_t problems[REGION_PROBLEMS];
    char command[1024];                      /* words that each end in a NUL, then an empty one */
    char disturbances_by[32], events_by[32]; /* how threads read them, if they can */
    struct segment_counter counters[REGION_COUNTERS];
    uint32_t named[SEGMENT_REGIONS]; /* set once the name is whole */
    char names[SEGMENT_REGIONS][SEGMENT_NAME_SIZE];
    _Alignas(4096) char cells[];
};

/* One region's passes on one thread, and on the threads that had its slot before. */
struct cell {
    _Alignas(128) uint64_t region;  /* its index plus 1 */
    uint64_t passes[PASS_KINDS];    /* written after a pass's other figures */
    uint64_t disturbed[PASS_KINDS]; /* here a pass counts under every disturbance that it met */
    struct moments moments[PASS_KINDS][REGION_COUNTERS];
    uint64_t buckets[][REGION_BUCKETS];
};

#define shared_load(word) __atomic_load_n(word, __ATOMIC_ACQUIRE)
#define shared_store(word, value) __atomic_store_n(word, value, __ATOMIC_RELEASE)

static inline size_t cell_size(size_t counters)
{
    return sizeof(struct cell) + counters * sizeof(uint64_t[REGION_BUCKETS]);
}

#endif
