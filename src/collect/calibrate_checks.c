/* What can be tried with no PMU, and even with no perf_event_open. */
#include <math.h>
#include <sys/resource.h>

#include "arch/known_program.h"
#include "base/clock.h"
#include "base/statistics.h"
#include "collect/calibrate.h"
#include "collect/calibrate_work.h"
#include "collect/count.h"
#include "collect/launch.h"

#define PAGES 1000
#define SLEEPS 20
#define SLEEP_NS 1000000
#define CLOCK_RUNS 21
#define CLOCK_RUN_SECONDS 0.01

static struct figure count_exactly(struct calibration *calibration, bool step)
{
    char *command[] = {launch_own_program(KNOWN_PROGRAM_NAME), NULL};
    struct count_options options = {.command = command};
    struct profile profile;
    struct error error = {0};

    profile_start(&profile, "count", command);
    bool counted = (step ? count_stepped : count_translated)(&options, &profile, &error);
    const struct figure *total = profile_total(&profile, "instructions");
    struct figure figure = counted && total
                               ? figure_count(total->count, total->source)
                               : figure_missing(arena_strdup(&calibration->arena, error.message));
    profile_free(&profile);
    free(command[0]);
    return figure;
}

static struct figure count_faults(void)
{
    struct workbench bench;
    struct trial trial = {0};

    workbench_open(&bench);
    bool ran = workbench_run(&bench, -1, 0, PAGES, &trial).instructions > 0;
    workbench_close(&bench);
    return ran ? figure_count((uint64_t)trial.faults, SOURCE_KERNEL)
               : figure_missing("there was no memory for it; check ulimit -v");
}

static struct figure count_switches(void)
{
    struct rusage before, after;

    getrusage(RUSAGE_THREAD, &before);
    for (int i = 0; i < SLEEPS; i++)
        nanosleep(&(struct timespec){.tv_nsec = SLEEP_NS}, NULL);
    getrusage(RUSAGE_THREAD, &after);
    return figure_count((uint64_t)(after.ru_nvcsw - before.ru_nvcsw), SOURCE_KERNEL);
}

void calibrate_checks(struct calibration *calibration)
{
    const struct known_check checks[] = {
        {"translator", "instructions, translated", KNOWN_PROGRAM_INSTRUCTIONS,
         count_exactly(calibration, false)},
        {"single_stepping", "instructions, single-stepped", KNOWN_PROGRAM_INSTRUCTIONS,
         count_exactly(calibration, true)},
        {"page_faults", "page faults, from getrusage", PAGES, count_faults()},
        {"context_switches", "sleeps, from getrusage", SLEEPS, count_switches()},
    };

    for (size_t i = 0; i < LENGTH(checks); i++)
        array_push(&calibration->checks, checks[i]);
}

static void add_clock(struct calibration *calibration, const char *name, double *seconds,
                      enum figure_source source)
{
    struct spread spread = spread_of(seconds, CLOCK_RUNS);
    struct figure figure = figure_real(spread.median, source);

    figure.range = RANGE_OBSERVED;
    figure.low = spread.min;
    figure.high = spread.max;
    array_push(&calibration->clocks, (struct clock_noise){name, figure});
}

void calibrate_clocks(struct calibration *calibration)
{
    double wall[CLOCK_RUNS], cpu[CLOCK_RUNS];
    struct workbench bench;
    char page;

    workbench_open(&bench);
    struct known_work work = {(uint64_t)(CLOCK_RUN_SECONDS * bench.iterations_per_second) + 1,
                              &page, 1, 0};
    double ticks = workbench_interrupts(&bench).timer;
    uint64_t start = monotonic_ns();
    for (size_t i = 0; i < CLOCK_RUNS; i++) {
        uint64_t wall_start = monotonic_ns(), cpu_start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        known_run(-1, work);
        cpu[i] = (double)(clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_start) / NS_PER_SECOND;
        wall[i] = (double)(monotonic_ns() - wall_start) / NS_PER_SECOND;
    }
    double seconds = (double)(monotonic_ns() - start) / NS_PER_SECOND;
    ticks = workbench_interrupts(&bench).timer - ticks;
    workbench_close(&bench);

    calibration->timer_rate =
        isnan(ticks) ? figure_missing("/proc/interrupts shows no timer for this processor, as in "
                                      "some containers; run outside the container")
                     : figure_real(ticks / seconds, SOURCE_KERNEL);
    add_clock(calibration, "seconds", wall, SOURCE_CLOCK);
    add_clock(calibration, "cpu_seconds", cpu, SOURCE_CLOCK);
}
