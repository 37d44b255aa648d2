/* Picks the best way to sample that works here, and adds the totals. */
#include "collect/sample.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "arch/known.h"
#include "base/clock.h"
#include "base/executable.h"
#include "collect/launch.h"
#include "collect/sample_cost.h"
#include "collect/sample_target.h"
#include "counters/core/group.h"
#include "counters/core/obstacle.h"
#include "counters/core/setting.h"
#include "counters/resolve.h"

/* A prime, so as not to fall in step with anything. Each stop by ptrace costs far more. */
#define EVENT_FREQUENCY 3989
#define PTRACE_FREQUENCY 1000
#define MOST_FREQUENCY 100000
#define LONGEST_TICK_SECONDS 0.01

struct sampler {
    const struct sample_options *options;
    struct profile *profile;
    struct error *error;
    struct machine machine;
    struct sample_target target;
    struct sample_store store;
};

static bool is_clock(const struct event *event)
{
    return event->nanoseconds;
}

static bool is_cycles(const struct event *event)
{
    return strcmp(event->name, "cycles") == 0 || strcmp(event->name, "ref_cycles") == 0;
}

static bool look_up(const struct sampler *sampler, const char *text, struct sample_event *found)
{
    const char *modes = strrchr(text, ':');
    struct resolved_event resolved = {0};
    struct event event;

    found->count = 0;
    if (!event_resolve(&sampler->machine, text, &sampler->profile->arena, &resolved,
                       sampler->error))
        return false;
    array_each (part, &resolved.parts) {
        event_set_modes(&part->event, MODE_USER);
        if (part->cpu < 0 && found->count < LENGTH(found->variants))
            found->variants[found->count++] = part->event;
    }
    array_free(&resolved.parts);
    if (resolved.missing)
        return fail(sampler->error, "cannot sample %s: %s", text, resolved.missing);
    if (!found->count)
        return fail(sampler->error,
                    "cannot sample %s: this processor's cores have no such event; see tare events",
                    text);
    event = found->variants[0];
    if ((modes && event_modes(modes + 1) & MODE_KERNEL) ||
        strcmp(event.name, "context_switches") == 0 || strcmp(event.name, "migrations") == 0)
        return fail(sampler->error,
                    "cannot sample %s: samples are of user mode only; count it with tare stat",
                    text);
    return true;
}

/* Some hypervisors offer counters that open and then stay at 0. */
static bool counts_anything(const struct sample_event *event)
{
    struct reading reading = {0};
    char page;

    for (size_t i = 0; i < event->count && !reading.count; i++) {
        struct group group = GROUP_OF_THREAD(0, GROUP_STOPPED);

        if (group_add(&group, &event->variants[i]) == 0) {
            known_run(group.fds[0], (struct known_work){1000, &page, 1, 0});
            group_read(&group, &reading);
        }
        group_close(&group);
    }
    return reading.count > 0;
}

static size_t allowed_frequency(const struct sampler *sampler)
{
    size_t wanted = sampler->options->frequency ? sampler->options->frequency : EVENT_FREQUENCY;
    long most = setting_number(MOST_FREQUENCY, "", "/proc/sys/kernel/perf_event_max_sample_rate");

    return MIN(wanted, (size_t)MAX(most, 1));
}

static double seconds_in_user_mode(const struct sample_target *target)
{
    /* The kernel splits CPU time by its ticks, and a very short run may have had none. */
    double user = target->cpu.user - target->cpu_before.user;

    return user > 0 ? user : target->cpu.system - target->cpu_before.system;
}

/* On failure, errno says why. */
static bool try_event(struct sampler *sampler, const struct sample_event *event)
{
    struct profile_sampling *sampling = &sampler->profile->sampling;
    const struct event *first = &event->variants[0];
    size_t frequency = allowed_frequency(sampler);

    if (sampler->options->timeline && is_clock(first))
        sampler->store.cost_ns = cost_of_clock_sample(first->attr);
    if (!sample_by_event(&sampler->target, &sampler->store, event, frequency))
        return false;
    if (frequency < sampler->options->frequency)
        profile_warn(sampler->profile,
                     "the kernel allows only %zu samples a second; raise "
                     "kernel.perf_event_max_sample_rate for more",
                     frequency);
    sampling->event =
        is_clock(first) ? "cpu-clock" : arena_strdup(&sampler->profile->arena, first->name);
    sampling->measures_time = is_clock(first) || is_cycles(first);
    return true;
}

static bool explain_refusal(struct sampler *sampler, const struct sample_event *event, int cause)
{
    struct group group = GROUP_OF_THREAD(sampler->target.attached ? sampler->target.pid : 0, 0);
    struct permissions permissions;

    permissions_read(&permissions, "");
    struct obstacle obstacle =
        obstacle_find(&sampler->machine, &permissions, event->variants, &group, cause);
    return fail(sampler->error, "cannot sample %s: %s; %s", event->variants[0].name, obstacle.cause,
                sampler->options->event ? "leave out -e to use what works here, or see tare doctor"
                                        : obstacle.fix);
}

static bool would_lose_privileges(const struct sample_target *target)
{
    struct executable executable;

    if (target->attached || geteuid() == 0)
        return false;
    executable_inspect(&executable, AT_FDCWD, target->path);
    if (executable.verdict == EXECUTABLE_COUNTABLE)
        executable_close(&executable);
    return executable.verdict == EXECUTABLE_PRIVILEGED;
}

static bool try_ptrace(struct sampler *sampler)
{
    size_t frequency = sampler->options->frequency;

    if (would_lose_privileges(&sampler->target)) {
        sampler->error->status = LAUNCH_NOT_EXECUTABLE;
        return fail(sampler->error,
                    "cannot sample %s: it is set-uid, set-gid or has file capabilities, which it "
                    "would lose under ptrace; sample a plain copy, made with cp",
                    sampler->target.path);
    }
    if (sampler->options->timeline)
        sampler->store.cost_ns = cost_of_ptrace_sample();
    sampler->profile->sampling.event = "ptrace";
    sampler->profile->sampling.measures_time = true;
    return sample_by_ptrace(&sampler->target, &sampler->store,
                            frequency ? frequency : PTRACE_FREQUENCY, sampler->error);
}

/* Its time is still worth having. target_close waits for its end. */
static bool run_unsampled(struct sampler *sampler)
{
    sampler->options->timeline->is_refused = true;
    sampler->profile->sampling.event = "nothing";
    target_release(&sampler->target);
    return true;
}

static bool try_each_way(struct sampler *sampler)
{
    struct sample_event event = {0};

    if (sampler->machine.has_pmu && look_up(sampler, "cycles", &event) && counts_anything(&event) &&
        try_event(sampler, &event))
        return true;
    if (!look_up(sampler, "cpu-clock", &event))
        return false;
    if (try_event(sampler, &event))
        return true;
    int cause = errno;
    if (try_ptrace(sampler))
        return true;
    struct error of_ptrace = *sampler->error;
    if (of_ptrace.status)
        return false;
    if (sampler->options->timeline)
        return run_unsampled(sampler);
    explain_refusal(sampler, &event, cause);
    struct error of_clock = *sampler->error;
    return fail(sampler->error, "%s. And %s", of_clock.message, of_ptrace.message);
}

/* The kernel splits CPU time by where its few ticks fell, so the samples' own time is the better
 * figure within that chance. Beyond it they are wrong: a stop comes soonest at a call's end. */
static double within_chance_of_ticks(double sampled, double user, double system)
{
    double margin =
        2 * sqrt(LONGEST_TICK_SECONDS *
                 (user * system / (user + system + LONGEST_TICK_SECONDS) + LONGEST_TICK_SECONDS));

    return MAX(user - margin, MIN(sampled, user + margin));
}

static void add_totals(struct profile *profile, const struct sample_target *target)
{
    struct profile_sampling *sampling = &profile->sampling;
    double user = target->cpu.user - target->cpu_before.user;
    double system = target->cpu.system - target->cpu_before.system;

    if (strcmp(sampling->event, "cpu-clock") == 0)
        sampling->seconds = (double)sampling->weight / NS_PER_SECOND;
    else if (strcmp(sampling->event, "ptrace") == 0 && sampling->weight)
        sampling->seconds =
            within_chance_of_ticks((double)sampling->weight / NS_PER_SECOND, user, system);
    else if (sampling->measures_time)
        sampling->seconds = seconds_in_user_mode(target);
    profile_set_total(
        profile, "seconds",
        figure_real((double)(target->end_ns - target->start_ns) / NS_PER_SECOND, SOURCE_CLOCK));
    profile_set_total(profile, "cpu_seconds", figure_real(user + system, SOURCE_CLOCK));
    profile_set_total(profile, "user_seconds", figure_real(user, SOURCE_CLOCK));
    profile_set_total(profile, "system_seconds", figure_real(system, SOURCE_CLOCK));
    profile_set_total(profile, "samples", figure_count(sampling->samples, SOURCE_SAMPLED));
    profile_set_fact(profile, "sampled_on", sampling->event);
}

static bool sample(struct sampler *sampler)
{
    const struct sample_options *options = sampler->options;
    struct profile *profile = sampler->profile;
    bool by_ptrace = options->event && strcmp(options->event, "ptrace") == 0, sampled;
    struct sample_event event = {0};

    if (options->frequency > MOST_FREQUENCY)
        return fail(sampler->error, "cannot take %zu samples a second; use at most %d",
                    options->frequency, MOST_FREQUENCY);
    if ((options->event && !by_ptrace && !look_up(sampler, options->event, &event)) ||
        !target_open(&sampler->target, options, sampler->error))
        return false;
    if (options->pid)
        target_describe(profile, sampler->target.pid);
    sampler->store =
        (struct sample_store){profile, count_builder_new(profile), .timeline = options->timeline};
    if (by_ptrace)
        sampled = try_ptrace(sampler);
    else if (options->event)
        sampled = try_event(sampler, &event) || explain_refusal(sampler, &event, errno);
    else
        sampled = try_each_way(sampler);
    sampled &= target_close(&sampler->target, profile, sampler->error);
    store_finish(&sampler->store);
    return sampled;
}

bool sample_program(const struct sample_options *options, struct profile *profile,
                    struct error *error)
{
    struct sampler sampler = {options, profile, .error = error};

    machine_detect(&sampler.machine);
    error->status = 0;
    if (!sample(&sampler)) {
        error->status = error->status ? error->status : LAUNCH_OWN_FAILURE;
        return false;
    }
    add_totals(profile, &sampler.target);
    if (options->timeline)
        options->timeline->start_ns = sampler.target.start_ns;
    return true;
}
