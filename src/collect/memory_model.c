#include "collect/memory_model.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "collect/count.h"
#include "collect/launch.h"
#include "collect/memory_model_join.h"
#include "collect/memory_model_misses.h"
#include "collect/repeat.h"

/* /proc/stat moves in hundredths of a second, so it says nothing about a shorter run. */
#define SHORTEST_JUDGED_SECONDS 0.2
#define BUSY_SHARE 0.25

/* The CPU time that the whole machine has used, or had stolen, less tare's own. */
static double machine_seconds(void)
{
    enum {
        IDLE = 3,
        IO_WAIT,
        STEAL = 7
    };
    FILE *file = fopen("/proc/stat", "re");
    char line[256] = "cpu";
    char *next = line + strlen(line);
    uint64_t ticks = 0;

    if (!file)
        return 0;
    bool has_line = fgets(line, sizeof line, file);
    fclose(file);
    for (int field = 0; has_line && field <= STEAL; field++) {
        uint64_t value = strtoull(next, &next, 10);
        ticks += field == IDLE || field == IO_WAIT ? 0 : value;
    }
    return (double)ticks / (double)sysconf(_SC_CLK_TCK) -
           (double)clock_ns(CLOCK_PROCESS_CPUTIME_ID) / NS_PER_SECOND;
}

static double total_of(const struct profile *profile, const char *name)
{
    const struct figure *figure = profile_total(profile, name);

    return figure ? figure->value : 0;
}

static bool run_natively(char *const *command, struct profile *native,
                         struct memory_evidence *evidence, struct error *error)
{
    struct sample_options options = {.command = command, .timeline = &evidence->timeline};
    struct pacer pacer;
    double before = machine_seconds();
    uint64_t start = monotonic_ns();

    pacer_start(&pacer, &evidence->timeline, &evidence->paces);
    bool sampled = sample_program(&options, native, error);
    pacer_stop(&pacer);
    if (!sampled)
        return false;
    double elapsed = (double)(monotonic_ns() - start) / NS_PER_SECOND;
    double others = machine_seconds() - before - total_of(native, "cpu_seconds");
    double share = others / elapsed / (double)sysconf(_SC_NPROCESSORS_ONLN);

    evidence->seconds = total_of(native, "seconds");
    evidence->user_seconds = native->sampling.seconds;
    if (evidence->seconds >= SHORTEST_JUDGED_SECONDS && share > BUSY_SHARE)
        profile_warn(native,
                     "the machine was busy: other work took %.0f%% of its processors, and shared "
                     "the caches and memory; run again when it is quiet",
                     100 * MIN(share, 1));
    return true;
}

static bool run_twice(char *const *command, struct profile *native, struct profile *profile,
                      struct memory_evidence *evidence, struct error *error)
{
    struct count_options counting = {
        .command = command, .no_virtual_pmu = true, .memory = evidence};
    struct repeat repeat = {.runs = 2};
    bool ok = true;

    while (ok && (ok = repeat_next(&repeat, error)) && repeat.running) {
        bool first = !repeat.finished;

        ok = first ? run_natively(command, native, evidence, error)
                   : count_translated(&counting, profile, error);
        repeat_ran(&repeat, first ? native : profile);
    }
    evidence->modelled = ok && !repeat.interrupted;
    if (evidence->modelled && native->exit_status != profile->exit_status)
        profile_warn(profile,
                     "the two runs did different work: the first ended with status %d and the "
                     "second with %d; make the command do the same each time",
                     native->exit_status, profile->exit_status);
    profile->partial |= native->partial || repeat.interrupted;
    repeat_end(&repeat, profile);
    return ok;
}

bool memory_model_run(const struct memory_model_options *options, struct profile *profile,
                      struct memory_evidence *evidence, struct error *error)
{
    /* A program that cannot be translated is refused before it has run at all. */
    char *path = launch_find_countable(options->command[0], error);
    struct profile native = {0};

    if (!path)
        return false;
    free(path);
    evidence->machine = options->machine;
    bool ok = run_twice(options->command, &native, profile, evidence, error);
    if (ok) {
        misses_merge(evidence);
        memory_join_runs(&native, profile, evidence);
    }
    profile_free(&native);
    return ok;
}

void memory_evidence_free(struct memory_evidence *evidence)
{
    array_free(&evidence->misses);
    array_free(&evidence->timeline);
    array_free(&evidence->paces);
}
