/* How each function's stall and traffic changed between two memory profiles. */
#ifndef TARE_EXPLAIN_DIFF_MEMORY_H
#define TARE_EXPLAIN_DIFF_MEMORY_H

#include "profile/profile.h"

struct diff;

struct diff_stall {
    const struct profile_function *function; /* the new profile's, if it has it */
    const struct memory_cost *old, *new;     /* NULL where the function did not run */
    double change;                           /* in stalled seconds */
    int64_t traffic_change;                  /* in bytes */
    uint64_t key;                            /* smallest for the most notable */
};

/* Fills in diff->stalls, unless the profiles were measured in different ways. */
bool compare_memory(struct diff *diff, struct profile *const *profiles);

/* If either profile has no figure for the stall, rows have no change in it, only in traffic. */
bool diff_has_stalls(const struct diff *diff);

#endif
