/* Words for what libtare counted, since it cannot print. */
#include <inttypes.h>

#include "profile/profile.h"

static const struct {
    const char *name, *what, *fix;
} problems[REGION_PROBLEMS] = {
    [PROBLEM_NULL_REGION] = {"null_region", "a null region or name was ignored",
                             "pass what tare_region_get returns"},
    [PROBLEM_UNMATCHED_END] = {"unmatched_end", "a tare_end had no tare_begin on its thread",
                               "use the tare_pass calls for a pass that changes threads"},
    [PROBLEM_UNFINISHED_PASS] = {"unfinished_pass",
                                 "a pass was lost because its thread ended first",
                                 "end the region on every path"},
    [PROBLEM_PASS_OUT_OF_ORDER] = {"pass_out_of_order", "a tare_pass call was out of order",
                                   "begin a pass first, and pause it on the thread that runs it"},
    [PROBLEM_TOO_DEEP] = {"too_deep",
                          "a pass was lost because regions were nested more than 256 deep",
                          "end the region on every path, or mark only the outermost call"},
    [PROBLEM_REENTERED] = {"reentered", "a marker was ignored because it interrupted another",
                           "keep regions out of signal handlers"},
    [PROBLEM_FORK_IN_REGION] = {"fork_in_region", "the process forked inside a region",
                                "the child starts afresh, without that pass"},
    [PROBLEM_NAME_TOO_LONG] = {"name_too_long",
                               "a region was refused because its name is longer than 255 bytes",
                               "shorten it"},
    [PROBLEM_TOO_MANY_REGIONS] = {"too_many_regions",
                                  "a region was refused because the limit is 1024 names",
                                  "keep values such as ids out of names"},
    [PROBLEM_TOO_MANY_THREADS] =
        {"too_many_threads",
         "a thread was not measured, for want of memory or because 8192 others are",
         "use regions on fewer threads at once"},
    [PROBLEM_NO_ROOM] =
        {"no_room",
         "a pass was lost because there is no room for another pair of thread and region",
         "use fewer regions or threads, or lift ulimit -v"},
    [PROBLEM_UNKNOWN_EVENT] = {"unknown_event", "TARE_EVENTS names an unknown event",
                               "tare events lists the names"},
    [PROBLEM_TOO_MANY_EVENTS] = {"too_many_events", "an event was left out because the limit is 8",
                                 "shorten TARE_EVENTS"},
    [PROBLEM_NO_DESCRIPTOR] = {"no_descriptor", "the process had no file descriptor to spare",
                               "raise ulimit -n"},
    [PROBLEM_NO_LOCKED_MEMORY] =
        {"no_locked_memory",
         "a counter's page could not be mapped, as when locked memory is used up",
         "raise ulimit -l or kernel.perf_event_mlock_kb"},
    [PROBLEM_THREAD_WITHOUT_EVENTS] =
        {"thread_without_events", "a thread counted no events",
         "without user-space reads only 16 threads can, and each needs locked memory"},
    [PROBLEM_NOT_LIVE] = {"not_live",
                          "the figures could not be shared with tare regions and tare serve",
                          "allow memfd_create, or raise ulimit -n or -f"},
    [PROBLEM_WRITE_FAILED] = {"write_failed", "a profile could not be written",
                              "check that its directory exists, is writable and is not full"},
};

const char *region_problem_name(enum region_problem problem)
{
    return problems[problem].name;
}

void regions_warn(struct profile *profile)
{
    for (enum region_problem problem = 0; problem < REGION_PROBLEMS; problem++) {
        uint64_t times = profile->regions.problems[problem];
        if (times)
            profile_warn(profile, "%s (%" PRIu64 " time%s); %s", problems[problem].what, times,
                         times == 1 ? "" : "s", problems[problem].fix);
    }
}
