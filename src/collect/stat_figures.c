/* Turns readings into figures, and figures into metrics. */
#include <math.h>
#include <string.h>

#include "collect/stat_plan.h"
#include "counters/core/setting.h"

#define FIRST_CPU "/sys/devices/system/cpu/cpu0"

static double nominal_hz(const struct machine *machine)
{
    char cpuinfo[1024];
    long khz = setting_number(0, "", FIRST_CPU "/cpufreq/base_frequency");

    if (khz <= 0)
        khz = 1000 * setting_number(0, "", FIRST_CPU "/acpi_cppc/nominal_freq");
    /* Only in a virtual machine is this not the frequency of the moment. */
    if (khz <= 0 && machine->id.virtual_machine &&
        setting_text(cpuinfo, sizeof cpuinfo, "", "/proc/cpuinfo"))
        khz = 1000 * setting_field(cpuinfo, "cpu MHz\t\t:", 10, 0);
    return 1e3 * (double)khz;
}

static struct figure nominal_figure(const struct machine *machine)
{
    double hz = nominal_hz(machine);

    return hz > 0 ? figure_real(hz, SOURCE_KERNEL)
                  : figure_missing("the kernel states no nominal frequency; give it yourself, as "
                                   "in --metric time=cycles/3e9");
}

static struct figure event_figure(struct stat_plan *plan, size_t index, bool last_interval)
{
    const struct resolved_event *event = &plan->set.events.items[index].resolved;
    struct counter_value value = set_value(&plan->set, index, last_interval);

    if (value.missing)
        return figure_missing(value.missing);
    const struct event *first = &event->parts.items[0].event;
    enum figure_source source = first->hardware      ? SOURCE_PMU
                                : first->nanoseconds ? SOURCE_CLOCK
                                                     : SOURCE_KERNEL;
    struct figure figure = event->scale == 1
                               ? figure_count(value.count, source)
                               : figure_real((double)value.count * event->scale, source);
    figure.coverage = value.coverage < 1 ? value.coverage : 0;
    return figure;
}

/* A metric takes the source of its operand that comes first here. */
static enum figure_source leading_source(enum figure_source a, enum figure_source b)
{
    static const enum figure_source order[] = {SOURCE_PMU, SOURCE_KERNEL, SOURCE_CLOCK};

    for (size_t i = 0; i < LENGTH(order); i++)
        if (a == order[i] || b == order[i])
            return order[i];
    return SOURCE_MODEL;
}

static struct figure metric_figure(const struct stat_plan *plan, const struct quantity *metric)
{
    struct figure result = figure_real(0, SOURCE_MODEL);
    double *values = xcalloc(metric->operands.count + 1, sizeof *values);

    for (size_t i = 0; i < metric->operands.count && !result.missing; i++) {
        const struct figure *operand = &plan->quantities.items[metric->operands.items[i]].figure;
        values[i] = operand->value;
        result.missing = operand->missing;
        result.source = leading_source(result.source, operand->source);
        result.coverage = figure_least_coverage(&result, operand);
    }
    result.value = formula_evaluate(&metric->formula, values);
    free(values);
    if (!result.missing && isnan(result.value))
        result.missing = "its formula divides by 0, or overflows; count a longer run";
    return result.missing ? figure_missing(result.missing) : result;
}

/* Resource usage also has the moments before exec, and lacks children that nobody waited for. So
 * it only divides the counted time between the two modes. */
static struct figure usage_part(struct stat_plan *plan, const struct usage *from,
                                const struct usage *to, enum usage_item item, bool last_interval)
{
    struct figure figure = usage_figure(from, to, item);
    double both = usage_figure(from, to, USAGE_USER_SECONDS).value +
                  usage_figure(from, to, USAGE_SYSTEM_SECONDS).value;

    if ((item != USAGE_USER_SECONDS && item != USAGE_SYSTEM_SECONDS) || both <= 0)
        return figure;
    array_each (cpu, &plan->quantities) {
        if (cpu->usage != USAGE_CPU_SECONDS)
            continue;
        struct figure counted = event_figure(plan, cpu->event, last_interval);
        if (!counted.missing)
            figure.value *= counted.value / both;
    }
    return figure;
}

void plan_evaluate(struct stat_plan *plan, const struct usage *from, const struct usage *to,
                   bool last_interval)
{
    array_each (quantity, &plan->quantities) {
        struct figure *figure = &quantity->figure;
        if (quantity->missing)
            *figure = figure_missing(quantity->missing);
        else if (quantity->formula_text)
            *figure = metric_figure(plan, quantity);
        else if (quantity->event != NO_EVENT)
            *figure = event_figure(plan, quantity->event, last_interval);
        else if (quantity->usage == USAGE_NONE && figure->value == 0 && !figure->missing)
            *figure = nominal_figure(&plan->machine);
        if (quantity->usage != USAGE_NONE && (quantity->event == NO_EVENT || figure->missing))
            *figure = usage_part(plan, from, to, quantity->usage, last_interval);
    }
}
