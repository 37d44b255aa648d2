/* Counts one command over and over, each time with other sources pinned. */
#ifndef TARE_COLLECT_VARY_H
#define TARE_COLLECT_VARY_H

#include "collect/count.h"
#include "collect/repeat.h"

/* Starts as {options, error, .repeat.runs = SIZE_MAX}. */
struct recount {
    struct count_options options;
    struct error *error;
    struct repeat repeat;
    bool failed;
};

/* Counts a run into a started profile, pinning `sources` as well as those of the options. False
 * if there is no whole run to learn from: it failed, or a signal asked tare to end. */
bool recount_run(struct recount *recount, uint32_t sources, struct profile *run);

/* Returns whether all went well. */
bool recount_end(struct recount *recount, struct profile *profile);

#endif
