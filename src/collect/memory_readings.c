#include "collect/memory_readings.h"

#include <math.h>
#include <string.h>

#include "counters/formula.h"

static const char *const wanted_metrics[] = {
    "memory_stall_low",
    "memory_stall_high",
    "memory_bound_share",
    "load_buffer_full_share",
    "store_buffer_full_share",
    "fill_buffer_full_share",
    "socket_read_bytes",
    "socket_write_bytes",
    "socket_bytes",
    "bus_bytes",
    "core_read_bytes",
    "core_write_bytes",
};

/* The widest first: it is nearest to the time that would go if every access hit L1. */
static const char *const stall_events[] = {"stalls_load", "stalls_l1_miss", "stalls_l2_miss"};

/* The number of events if it is none of them. */
static size_t index_of(const struct memory_readings *readings, const char *event)
{
    size_t index = 0;
    while (index < readings->events.count && strcmp(readings->events.items[index], event) != 0)
        index++;
    return index;
}

static bool parse_metric(struct formula *formula, const struct cpu_model *model, const char *name)
{
    const struct catalog_row *row = catalog_find(ROW_FORMULA, model, name);
    *formula = (struct formula){0};
    return row && formula_parse(formula, row->text);
}

static bool model_has_events(const struct cpu_model *model, const struct formula *formula)
{
    array_each (name, &formula->names) {
        const struct catalog_row *event = catalog_event(name->text);
        if (!event || (event->origin == ORIGIN_MODEL && !catalog_find(ROW_CODE, model, name->text)))
            return false;
    }
    return true;
}

static void plan_metric(struct memory_readings *readings, const char *metric)
{
    struct formula formula;
    if (parse_metric(&formula, readings->model, metric) &&
        model_has_events(readings->model, &formula)) {
        array_push(&readings->metrics, metric);
        array_each (name, &formula.names)
            if (index_of(readings, name->text) == readings->events.count &&
                readings->events.count < MOST_MEMORY_EVENTS)
                array_push(&readings->events, arena_strdup(&readings->arena, name->text));
    }
    formula_free(&formula);
}

void memory_readings_plan(struct memory_readings *readings, const struct cpu_model *model)
{
    *readings = (struct memory_readings){.model = model};
    for (size_t i = 0; i < LENGTH(wanted_metrics); i++)
        plan_metric(readings, wanted_metrics[i]);
    for (size_t i = 0; i < LENGTH(stall_events) && !readings->stall_event; i++)
        if (index_of(readings, stall_events[i]) < readings->events.count)
            readings->stall_event = stall_events[i];
    array_push(&readings->snapshots, (struct memory_snapshot){0});
}

struct figure memory_readings_metric(const struct memory_readings *readings, const char *name,
                                     size_t from, size_t to)
{
    static const char no_event[] = "this processor has no event for it; see tare events";
    struct formula formula;
    double values[MOST_MEMORY_EVENTS];
    const char *missing = parse_metric(&formula, readings->model, name) ? NULL : no_event;
    for (size_t i = 0; i < formula.names.count && !missing; i++) {
        size_t event = index_of(readings, formula.names.items[i].text);
        missing = event < readings->events.count ? readings->missing[event] : no_event;
        if (missing)
            break;
        /* The estimate of a shared counter can go down. */
        double change = readings->snapshots.items[to].counts[event] -
                        readings->snapshots.items[from].counts[event];
        values[i] = change > 0 ? change : 0;
    }
    double value = missing ? NAN : formula_evaluate(&formula, values);
    formula_free(&formula);
    if (!isfinite(value))
        return figure_missing(missing ? missing : "no cycles were counted; run it for longer");
    return figure_real(value, SOURCE_PMU);
}

void memory_readings_free(struct memory_readings *readings)
{
    array_free(&readings->metrics);
    array_free(&readings->events);
    array_free(&readings->snapshots);
    arena_free(&readings->arena);
}
