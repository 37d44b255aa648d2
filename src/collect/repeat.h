/* Runs a program several times as if it ran once: every run gets the same standard input, only
 * the first one's output is shown, and the status is the first that is not 0.
 *
 *     struct repeat repeat = {.runs = 5};
 *     while (ok && (ok = repeat_next(&repeat, error)) && repeat.running) {
 *         ok = count_translated(options, &run, error);    or anything that calls launch_fork
 *         repeat_ran(&repeat, &run);
 *     }
 *     repeat_end(&repeat, profile);
 */
#ifndef TARE_COLLECT_REPEAT_H
#define TARE_COLLECT_REPEAT_H

#include "base/error.h"
#include "profile/profile.h"

struct repeat {
    size_t runs; /* SIZE_MAX if the caller decides as it goes */
    size_t finished;
    bool running;     /* between repeat_next and repeat_ran */
    bool interrupted; /* by Ctrl-C or the like, so no more runs start */
    int exit_status, signal;
    uint64_t shown_ns; /* when progress last was */
    struct replay *replay;
};

/* Sets up the streams that launch_fork gives the next run, and sets `running` if one is due. */
bool repeat_next(struct repeat *repeat, struct error *error);
/* Notes how the run ended, from the profile that launch_finish was given. */
void repeat_ran(struct repeat *repeat, const struct profile *run);
/* Gives the profile the overall status, and a warning if runs were left out. */
void repeat_end(struct repeat *repeat, struct profile *profile);

#endif
