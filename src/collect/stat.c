#include "collect/stat.h"

#include <poll.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/statistics.h"
#include "collect/repeat.h"
#include "collect/sample_target.h"
#include "collect/stat_plan.h"
#include "counters/core/setting.h"

/* A process that is not our child gives no signal when it ends, and takes its /proc with it. */
#define LOOK_INTERVAL_NS (NS_PER_SECOND / 50)
#define LOOK_COST_RATIO 50

struct run {
    const struct stat_options *options;
    struct stat_plan *plan;
    struct profile *profile;
    struct sample_target target;
    struct usage start, interval_start, now;
    bool needs_switches; /* from /proc */
};

static struct stat_series *series_of(struct run *run, const struct quantity *quantity)
{
    return &run->profile->stat.series.items[quantity - run->plan->quantities.items];
}

static struct figure kept(struct profile *profile, struct figure figure)
{
    if (figure.missing)
        figure.missing = arena_strdup(&profile->arena, figure.missing);
    return figure;
}

static bool is_open(const struct stat_plan *plan, const struct quantity *quantity)
{
    return quantity->event != NO_EVENT && !plan->set.events.items[quantity->event].missing;
}

static bool can_be_had(const struct stat_plan *plan, const struct quantity *quantity)
{
    array_each (operand, &quantity->operands)
        if (!can_be_had(plan, &plan->quantities.items[*operand]))
            return false;
    if (quantity->event != NO_EVENT)
        return is_open(plan, quantity) || quantity->usage != USAGE_NONE;
    return !quantity->figure.missing || quantity->formula_text;
}

/* Takes the figures as last evaluated. */
static bool check_something_counts(struct stat_plan *plan, bool ran, struct error *error)
{
    const struct quantity *first = NULL;

    array_each (quantity, &plan->quantities) {
        if (quantity->asked && (ran ? !quantity->figure.missing : can_be_had(plan, quantity)))
            return true;
        if (quantity->asked && !first)
            first = quantity;
    }
    return !first || fail(error, "cannot count %s: %s", first->name, first->figure.missing);
}

static bool is_column(const struct stat_plan *plan, const struct quantity *quantity)
{
    return can_be_had(plan, quantity) &&
           (quantity->asked || quantity->event != NO_EVENT || quantity->formula_text);
}

static void end_interval(struct run *run)
{
    struct stat_record *record = &run->profile->stat;

    plan_evaluate(run->plan, &run->interval_start, &run->now, true);
    array_each (quantity, &run->plan->quantities) {
        struct stat_series *series = series_of(run, quantity);
        if (record->interval_ends.count ? series->intervals.count : is_column(run->plan, quantity))
            array_push(&series->intervals, kept(run->profile, quantity->figure));
    }
    array_push(&record->interval_ends, run->now.values[USAGE_SECONDS]);
    run->interval_start = run->now;
    if (run->options->on_interval)
        run->options->on_interval(run->profile);
}

static void read_counters(struct run *run, uint64_t now_ns)
{
    run->now.values[USAGE_SECONDS] = (double)(now_ns - run->target.start_ns) / NS_PER_SECOND;
    set_read(&run->plan->set);
}

static bool has_ended(struct run *run)
{
    if (run->target.attached)
        usage_of_running(&run->now, &run->target, run->needs_switches);
    return (run->target.attached || usage_of_ended(&run->now, run->target.child)) &&
           target_has_ended(&run->target);
}

static void follow(struct run *run)
{
    uint64_t interval = run->options->interval_ns, never = UINT64_MAX;
    uint64_t due = interval ? run->target.start_ns + interval : never;

    for (uint64_t before = monotonic_ns(); !has_ended(run); before = monotonic_ns()) {
        uint64_t now = monotonic_ns();
        if (interval && now >= due) {
            if (!run->target.attached)
                usage_of_running(&run->now, &run->target, run->needs_switches);
            read_counters(run, now);
            end_interval(run);
            due += ((now - due) / interval + 1) * interval;
            continue;
        }
        uint64_t wait = MIN(due - now, 3600 * NS_PER_SECOND);
        if (run->target.attached)
            wait = MIN(wait, MAX(LOOK_INTERVAL_NS, LOOK_COST_RATIO * (now - before)));
        ppoll(NULL, 0,
              &(struct timespec){(time_t)(wait / NS_PER_SECOND), (long)(wait % NS_PER_SECOND)},
              &run->target.waiting_mask);
    }
    read_counters(run, run->target.end_ns);
}

static void note_stand_ins(struct run *run)
{
    array_each (quantity, &run->plan->quantities) {
        if (quantity->event == NO_EVENT || quantity->usage == USAGE_NONE ||
            is_open(run->plan, quantity))
            continue;
        run->needs_switches |= quantity->usage == USAGE_CONTEXT_SWITCHES;
        series_of(run, quantity)->note =
            run->target.attached || run->options->interval_ns
                ? "from /proc, which adds a child's share only once it has ended"
                : "from resource usage, which leaves out children that were not waited for";
    }
}

static void open_counters(struct run *run)
{
    tid_array threads = {0};

    if (run->target.attached)
        threads = target_threads(&run->target);
    else
        array_push(&threads, run->target.child);
    set_open(&run->plan->set, threads.items, threads.count, !run->target.attached);
    array_free(&threads);
    note_stand_ins(run);
    plan_evaluate(run->plan, &run->start, &run->start, false);
}

static bool happens_in_every_program(const char *name)
{
    static const char *const names[] = {"instructions", "cycles", "branches",
                                        "conditional_branches"};

    for (size_t i = 0; i < LENGTH(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

/* Under some hypervisors and emulators, the PMU only pretends to count. */
static void distrust_zeros(struct run *run)
{
    array_each (quantity, &run->plan->quantities)
        if (!run->target.attached && is_open(run->plan, quantity) && !quantity->figure.missing &&
            !quantity->figure.count && happens_in_every_program(quantity->name))
            run->plan->set.events.items[quantity->event].missing =
                "its counter opens but stays at 0; see tare doctor, or use tare count";
}

static void measure(struct run *run)
{
    if (run->target.attached)
        usage_of_running(&run->start, &run->target, run->needs_switches);
    run->interval_start = run->now = run->start;
    set_start(&run->plan->set);
    target_release(&run->target);
    follow(run);
    if (run->options->interval_ns)
        end_interval(run);
    plan_evaluate(run->plan, &run->start, &run->now, false);
    distrust_zeros(run);
    plan_evaluate(run->plan, &run->start, &run->now, false);
}

static bool run_once(struct run *run, struct error *error)
{
    const struct sample_options what = {.command = run->options->command, .pid = run->options->pid};

    if (!target_open(&run->target, &what, error))
        return false;
    open_counters(run);
    bool countable = check_something_counts(run->plan, false, error);
    if (countable)
        measure(run);
    set_close(&run->plan->set);
    return target_close(&run->target, run->profile, error) && countable &&
           (run->profile->stat.runs || check_something_counts(run->plan, true, error));
}

/* The nominal frequency is of interest only as part of a metric that could be had. */
static bool is_shown(const struct stat_plan *plan, const struct quantity *quantity)
{
    array_each (metric, &plan->quantities)
        array_each (operand, &metric->operands)
            if (&plan->quantities.items[*operand] == quantity && !metric->figure.missing)
                return true;
    return quantity->asked || strcmp(quantity->name, NOMINAL_HZ) != 0;
}

/* Until the last run, a total holds the latest figure that was had, with the least coverage. */
static void add_run(struct run *run)
{
    array_each (quantity, &run->plan->quantities) {
        const struct figure *earlier = profile_total(run->profile, quantity->name);
        struct figure figure = quantity->figure;
        if (!is_shown(run->plan, quantity))
            continue;
        if (!figure.missing)
            array_push(&series_of(run, quantity)->runs, figure.value);
        if (earlier && !figure.missing)
            figure.coverage = figure_least_coverage(&figure, earlier);
        if (!earlier || !figure.missing)
            profile_set_total(run->profile, quantity->name, figure);
    }
    run->profile->stat.runs++;
}

static void summarise(struct profile *profile, const struct stat_series *series)
{
    size_t count = series->runs.count;

    if (count && count < profile->stat.runs)
        profile_warn(profile, "%s could be had in only %zu of the runs", series->name, count);
    if (count < 2)
        return;
    struct figure figure = *profile_total(profile, series->name);
    double *sorted =
        memcpy(xcalloc(count, sizeof *sorted), series->runs.items, count * sizeof *sorted);
    struct spread spread = spread_of(sorted, count);
    free(sorted);
    if (figure.is_count)
        figure.count = (uint64_t)spread.median;
    figure.value = figure.is_count ? (double)figure.count : spread.median;
    figure.range = RANGE_OBSERVED;
    figure.low = spread.min;
    figure.high = spread.max;
    profile_set_total(profile, series->name, figure);
}

static const char *copy_of(struct profile *profile, const char *text)
{
    return text ? arena_strdup(&profile->arena, text) : NULL;
}

static bool run_all(const struct stat_options *options, struct stat_plan *plan,
                    struct profile *profile, struct error *error)
{
    struct repeat repeat = {.runs = options->runs};
    bool ok = true;

    array_each (quantity, &plan->quantities)
        array_push(&profile->stat.series,
                   (struct stat_series){.name = copy_of(profile, quantity->name),
                                        .formula = copy_of(profile, quantity->formula_text),
                                        .note = copy_of(profile, quantity->note)});
    while (ok && (ok = repeat_next(&repeat, error)) && repeat.running) {
        struct run run = {.options = options, .plan = plan, .profile = profile};
        ok = run_once(&run, error);
        repeat_ran(&repeat, profile);
        /* A run that was cut short would only widen the spread. */
        if (ok && !(repeat.interrupted && profile->stat.runs))
            add_run(&run);
    }
    repeat_end(&repeat, profile);
    if (ok)
        array_each (series, &profile->stat.series)
            summarise(profile, series);
    return ok;
}

bool stat_program(struct stat_options *options, struct profile *profile, struct error *error)
{
    struct stat_plan plan;

    if (options->pid) {
        target_describe(profile, options->pid);
        profile_set_fact(profile, "pid", arena_printf(&profile->arena, "%d", options->pid));
    }
    bool ok = plan_make(&plan, options, error) && run_all(options, &plan, profile, error);

    plan_free(&plan);
    return ok;
}
