/* Counts events over a whole program, at native speed. */
#ifndef TARE_COLLECT_STAT_H
#define TARE_COLLECT_STAT_H

#include <sys/types.h>

#include "base/error.h"
#include "profile/profile.h"

struct stat_options {
    char *const *command; /* argv, ending in NULL; with `pid` it may be empty */
    pid_t pid;            /* if not 0, this is counted instead, for as long as the command runs */
    text_array events;    /* lists of events and metrics; none for the usual ones */
    text_array metrics;   /* each a metric's name, NAME=FORMULA or a bare formula */
    size_t runs;
    uint64_t interval_ns; /* for a time series of a single run, or 0 */
    /* Called when the profile has gained an interval; may be NULL. */
    void (*on_interval)(const struct profile *profile);
    /* On failure over a formula: that formula, and where in it the fault is. */
    const char *bad_formula;
    size_t bad_position;
};

/* Fills in the totals, stat, exit, signal and warnings. Fails, without running the program, if none
 * of `events` can be counted. On failure, error->status is 0, 125, 126 or 127. */
bool stat_program(struct stat_options *options, struct profile *profile, struct error *error);

#endif
