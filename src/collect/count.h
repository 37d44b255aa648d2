/* The two ways to count a command exactly. Both fill in the profile's counts, exit, signal,
 * partial and warnings, and leave the program's standard streams alone. */
#ifndef TARE_COLLECT_COUNT_H
#define TARE_COLLECT_COUNT_H

#include "base/error.h"
#include "collect/pinning.h"
#include "profile/profile.h"

struct count_options {
    char *const *command;           /* argv, ending in NULL */
    bool no_virtual_pmu;            /* leave the program's own counters to the kernel */
    bool stacks;                    /* record calling contexts */
    const char *only;               /* count only in this function and its callees, or NULL */
    struct memory_evidence *memory; /* if set, gets a cache model's misses; not with the above */
    struct pinning pinning;         /* only for the translator */
};

/* On failure, error->status is 125, 126 or 127, and the profile is not worth keeping. */
bool count_translated(const struct count_options *options, struct profile *profile,
                      struct error *error);
bool count_stepped(const struct count_options *options, struct profile *profile,
                   struct error *error);

#endif
