/* Runs each counter over kernels of several lengths and numbers of page faults. */
#include <errno.h>

#include "collect/calibrate.h"
#include "collect/calibrate_work.h"
#include "counters/core/group.h"
#include "counters/core/obstacle.h"

enum quantity {
    INSTRUCTIONS,
    BRANCHES,
    PAGES,
};

static const struct {
    const char *name;
    enum quantity quantity;
    enum figure_source source;
} counters[] = {
    {"instructions", INSTRUCTIONS, SOURCE_PMU},
    {"branches", BRANCHES, SOURCE_PMU},
    {"conditional_branches", BRANCHES, SOURCE_PMU},
    {"page_faults", PAGES, SOURCE_KERNEL},
};

/* The longest meets ten interrupts even from the slowest timer. */
static const double lengths[] = {0.0001, 0.01, 0.03, 0.06, 0.1};
static const size_t page_counts[] = {1, 200, 1000};

/* Returns 0, or an errno. */
static int add_trial(struct counter_trials *counter, const struct workbench *bench,
                     const struct group *group, enum quantity quantity, size_t number)
{
    size_t pages = page_counts[number / LENGTH(lengths)];
    struct reading before = {0}, after = {0};
    struct trial trial = {0};
    int cause = -group_read(group, &before);
    struct known_counts known =
        workbench_run(bench, group->fds[0], lengths[number % LENGTH(lengths)], pages, &trial);

    if (cause || (cause = -group_read(group, &after)))
        return cause;
    if (!known.instructions)
        return ENOMEM;
    struct reading reading = reading_since(before, after);
    if (reading_is_scaled(reading))
        return ENODATA;
    trial.expected = (const uint64_t[]){known.instructions, known.branches, pages}[quantity];
    trial.measured = reading.count;
    array_push(&counter->trials, trial);
    return 0;
}

static bool stays_at_zero(const struct counter_trials *counter)
{
    return counter->trials.count == 2 && !counter->trials.items[0].measured &&
           !counter->trials.items[1].measured;
}

static int add_trials(struct counter_trials *counter, const struct workbench *bench,
                      struct event *event, enum quantity quantity)
{
    struct group group = GROUP_OF_THREAD(0, GROUP_STOPPED | GROUP_PINNED);

    event_set_modes(event, MODE_USER);
    int cause = -group_add(&group, event);
    for (size_t i = 0;
         !cause && !stays_at_zero(counter) && i < LENGTH(lengths) * LENGTH(page_counts); i++)
        cause = add_trial(counter, bench, &group, quantity, i);
    group_close(&group);
    if (cause)
        array_free(&counter->trials);
    return cause;
}

/* On a hybrid processor, only the PMU of the core that we are kept on runs. */
static void try_counter(struct calibration *calibration, const struct machine *machine,
                        const struct workbench *bench, size_t index)
{
    struct counter_trials counter = {counters[index].name, .source = counters[index].source};
    struct event event = {0};
    char why[sizeof(struct obstacle)];
    int cause = ENOENT;

    for (size_t pmu = 0; cause && pmu < machine->pmu_count; pmu++) {
        cause = -event_lookup(machine, pmu, counter.name, &event);
        if (!cause)
            cause = add_trials(&counter, bench, &event, counters[index].quantity);
    }
    if (cause)
        counter.missing = arena_strdup(&calibration->arena,
                                       obstacle_text(why, sizeof why, machine, &event, cause));
    else if (stays_at_zero(&counter))
        counter.missing =
            "it opens but stays at 0; a hypervisor or emulator may not pass it on, see tare doctor";
    if (counter.missing)
        array_free(&counter.trials);
    array_push(&calibration->counters, counter);
}

void calibrate_counters(struct calibration *calibration)
{
    struct machine machine;
    struct workbench bench;

    machine_detect(&machine);
    workbench_open(&bench);
    for (size_t i = 0; i < LENGTH(counters); i++)
        try_counter(calibration, &machine, &bench, i);
    workbench_close(&bench);
}
