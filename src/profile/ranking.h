/* A profile's functions and processes in the order that views show them. */
#ifndef TARE_PROFILE_RANKING_H
#define TARE_PROFILE_RANKING_H

#include "profile/profile.h"

struct rank {
    uint64_t key; /* smallest first */
    uint32_t index;
};

typedef ARRAY(struct rank) rank_array;

/* The `top` costliest, or all for a `top` of 0. Free with array_free. */
rank_array rank_functions(const struct profile *profile, size_t top);
rank_array rank_threads(const struct profile *profile, size_t top);

struct process_total {
    int pid;
    uint64_t threads, instructions;
};

typedef ARRAY(struct process_total) process_array;

/* Threads added up by process, in order of first appearance. Free with array_free. */
process_array process_totals(const struct profile *profile);

#endif
