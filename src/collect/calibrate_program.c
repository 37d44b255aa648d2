/* Runs the user's program twice on the same input: natively under the PMU, then translated. */
#include "collect/calibrate.h"
#include "collect/count.h"
#include "collect/repeat.h"
#include "collect/stat.h"

static bool count_natively(struct profile *profile, char *const *command, struct error *error)
{
    const char *events = "instructions,branches,conditional_branches,cpu_seconds,page_faults";
    struct stat_options options = {.command = command, .events = {&events, 1, 1}, .runs = 1};

    return stat_program(&options, profile, error);
}

static void count_exactly(struct calibration *calibration, char *const *command)
{
    struct profile *exact = &calibration->exact, *native = &calibration->native;
    struct error error = {0};

    if (!count_translated(&(struct count_options){.command = command}, exact, &error))
        calibration->why_not_exact = arena_strdup(&calibration->arena, error.message);
    else if (exact->exit_status != native->exit_status)
        profile_warn(native,
                     "the two runs ended with statuses %d and %d, so they did different work",
                     native->exit_status, exact->exit_status);
    array_each (warning, &exact->warnings)
        profile_warn(native, "%s", *warning);
}

bool calibrate_program(struct calibration *calibration, char *const *command, struct error *error)
{
    struct repeat repeat = {.runs = 2};

    profile_start(&calibration->native, "stat", command);
    profile_start(&calibration->exact, "count", command);
    bool ran = repeat_next(&repeat, error) && count_natively(&calibration->native, command, error);
    repeat_ran(&repeat, &calibration->native);
    ran = ran && repeat_next(&repeat, error) &&
          (repeat.running || fail(error, "a signal ended the program; run it again"));
    if (ran) {
        count_exactly(calibration, command);
        repeat_ran(&repeat, &calibration->exact);
    }
    repeat_end(&repeat, &calibration->native);
    return ran;
}
