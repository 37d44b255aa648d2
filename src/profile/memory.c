#include "profile/memory.h"

const char *memory_verdict_name(enum memory_verdict verdict)
{
    static const char *const names[] = {[VERDICT_NEITHER] = "neither",
                                        [VERDICT_LATENCY] = "latency",
                                        [VERDICT_BANDWIDTH] = "bandwidth"};
    return names[verdict];
}

const char *traffic_scope_name(enum traffic_scope scope)
{
    static const char *const names[] = {[TRAFFIC_PROGRAM] = "program",
                                        [TRAFFIC_SOCKET] = "socket",
                                        [TRAFFIC_AT_LEAST] = "at_least"};
    return names[scope];
}

bool memory_cost_is_timed(const struct memory_cost *cost)
{
    return !cost->stall.missing || cost->stalled_seconds > 0;
}

uint64_t memory_cost_key(const struct memory_cost *cost)
{
    double nanoseconds = cost->stalled_seconds * 1e9;
    if (nanoseconds >= 1 && nanoseconds < (double)INT64_MAX)
        return INT64_MAX - (uint64_t)nanoseconds;
    return ~(cost->read_bytes / 4 + cost->write_bytes / 4);
}

void memory_use_free(struct memory_use *use)
{
    array_free(&use->functions);
    array_free(&use->lines);
    array_free(&use->intervals);
}
