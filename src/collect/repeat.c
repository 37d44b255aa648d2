#include "collect/repeat.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

#include "base/clock.h"
#include "base/progress.h"
#include "collect/launch.h"
#include "collect/replay.h"

/* Only the first run can write to the terminal. Redrawing it for every short run would be noise in
 * their figures. */
static void show_progress(struct repeat *repeat)
{
    uint64_t now = monotonic_ns();

    if (!repeat->finished || now - repeat->shown_ns < NS_PER_SECOND / 5)
        return;
    repeat->shown_ns = now;
    if (repeat->runs == SIZE_MAX)
        progress_show_below_program("run %zu, with its output hidden", repeat->finished + 1);
    else
        progress_show_below_program("run %zu of %zu, with its output hidden", repeat->finished + 1,
                                    repeat->runs);
}

bool repeat_next(struct repeat *repeat, struct error *error)
{
    repeat->running = repeat->finished < repeat->runs && !repeat->interrupted;
    if (!repeat->running || repeat->runs == 1)
        return true;
    show_progress(repeat);
    if (!repeat->replay)
        repeat->replay = replay_new();
    if (replay_start_run(repeat->replay, repeat->finished == 0))
        return true;
    repeat->running = false;
    error->status = LAUNCH_OWN_FAILURE;
    return fail(error,
                "cannot replay standard input: %s; check ulimit -n and -u, or redirect it from "
                "a file",
                strerror(errno));
}

void repeat_ran(struct repeat *repeat, const struct profile *run)
{
    static const int requests_to_end[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};

    if (repeat->replay)
        replay_end_run(repeat->replay);
    repeat->running = false;
    repeat->finished++;
    if (!repeat->exit_status) {
        repeat->exit_status = run->exit_status;
        repeat->signal = run->signal;
    }
    /* A shell that is sent one exits with 128+N. */
    for (size_t i = 0; i < LENGTH(requests_to_end); i++)
        repeat->interrupted |= run->exit_status == 128 + requests_to_end[i];
}

void repeat_end(struct repeat *repeat, struct profile *profile)
{
    progress_clear();
    if (repeat->replay)
        replay_free(repeat->replay);
    repeat->replay = NULL;
    profile->exit_status = repeat->exit_status;
    profile->signal = repeat->signal;
    if (repeat->interrupted && repeat->finished < repeat->runs)
        profile_warn(profile, "a signal ended run %zu of %zu, so no more were made",
                     repeat->finished, repeat->runs);
}
