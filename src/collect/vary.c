#include "collect/vary.h"

bool recount_run(struct recount *recount, uint32_t sources, struct profile *run)
{
    struct count_options options = recount->options;
    struct repeat *repeat = &recount->repeat;
    recount->failed = recount->failed || !repeat_next(repeat, recount->error);
    if (recount->failed || !repeat->running)
        return false;
    options.pinning.sources |= sources;
    recount->failed = !count_translated(&options, run, recount->error);
    struct repeat before = *repeat;
    repeat_ran(repeat, run);
    /* A program that only our own pinning breaks has not failed. */
    if (options.pinning.sources != recount->options.pinning.sources && !repeat->interrupted) {
        repeat->exit_status = before.exit_status;
        repeat->signal = before.signal;
    }
    return !recount->failed && !repeat->interrupted;
}

bool recount_end(struct recount *recount, struct profile *profile)
{
    struct repeat *repeat = &recount->repeat;
    repeat->runs = repeat->finished;
    repeat_end(repeat, profile);
    if (repeat->interrupted)
        profile_warn(profile, "a signal ended run %zu, so no more were made", repeat->finished);
    return !recount->failed;
}
