/* Where and when a program waited for memory, and what it moved. The totals are in the profile's.
 */
#ifndef TARE_PROFILE_MEMORY_H
#define TARE_PROFILE_MEMORY_H

#include "base/array.h"
#include "profile/figure.h"

/* Both enumerations are stored in profiles: only append. */
enum memory_verdict {
    VERDICT_UNKNOWN,
    VERDICT_NEITHER,
    VERDICT_LATENCY,
    VERDICT_BANDWIDTH,
    VERDICT_LIMIT
};

/* Whose traffic the bandwidth is. */
enum traffic_scope {
    TRAFFIC_PROGRAM,
    TRAFFIC_SOCKET,   /* other processes' and devices' too */
    TRAFFIC_AT_LEAST, /* part of the program's */
    TRAFFIC_SCOPE_LIMIT
};

/* Of a function or a line. */
struct memory_cost {
    struct figure stall; /* as a share of its own time */
    double stalled_seconds;
    uint64_t read_bytes, write_bytes; /* only if `modelled` */
};

struct memory_line {
    uint32_t function, line;
    const char *file;
    struct memory_cost cost;
};

struct memory_interval {
    double start, end; /* wall seconds since the program started */
    struct figure stall, bandwidth;
};

struct memory_use {
    bool measured;
    bool modelled; /* the command ran twice, once through the cache model */
    enum memory_verdict verdict;
    enum traffic_scope scope;
    double peak;           /* bytes a second that the bandwidth is held against, or 0 */
    uint32_t peak_threads; /* that can move that much; 0 if the user gave it */
    ARRAY(struct memory_cost) functions; /* one for each of the profile's, or none */
    ARRAY(struct memory_line) lines;     /* the most stalled first */
    ARRAY(struct memory_interval) intervals;
};

/* As in JSON; NULL for VERDICT_UNKNOWN. */
const char *memory_verdict_name(enum memory_verdict verdict);
const char *traffic_scope_name(enum traffic_scope scope);
/* False where no sample fell: then 0 stalled seconds would be a guess. */
bool memory_cost_is_timed(const struct memory_cost *cost);
/* Smallest for the most stalled; among those that never stalled, for the most traffic. */
uint64_t memory_cost_key(const struct memory_cost *cost);
void memory_use_free(struct memory_use *use);

#endif
