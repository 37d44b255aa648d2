#include "collect/stat_plan.h"

#include <ctype.h>
#include <string.h>

#define USUAL_EVENTS "instructions,cycles,branches,branch_misses"

struct planner {
    struct stat_plan *plan;
    struct stat_options *options;
    struct error *error;
    size_t index; /* of the quantity last added or found */
};

static struct quantity named(const char *name)
{
    return (struct quantity){.name = name, .event = NO_EVENT, .usage = usage_named(name)};
}

static bool find(struct planner *p, const char *name)
{
    for (p->index = 0; p->index < p->plan->quantities.count; p->index++)
        if (strcmp(p->plan->quantities.items[p->index].name, name) == 0)
            return true;
    return false;
}

static bool add(struct planner *p, struct quantity quantity)
{
    if (!find(p, quantity.name))
        array_push(&p->plan->quantities, quantity);
    return true;
}

static bool add_event(struct planner *p, struct listed_event listed)
{
    size_t index;

    if (!set_add(&p->plan->set, listed, &index, p->error))
        return false;
    const struct resolved_event *event = &p->plan->set.events.items[index].resolved;
    struct quantity quantity = named(event->name);
    quantity.event = index;
    quantity.note = event->note;
    return add(p, quantity);
}

static bool blame(struct planner *p, const char *formula, size_t position)
{
    p->options->bad_formula = formula;
    p->options->bad_position = position;
    return false;
}

static bool add_named(struct planner *p, struct listed_event listed);

static bool add_operands(struct planner *p, struct quantity *metric)
{
    struct formula *formula = &metric->formula;

    if (!formula_parse(formula, metric->formula_text)) {
        fail(p->error, "cannot read the formula at character %zu: %s", formula->position + 1,
             formula->problem);
        return blame(p, metric->formula_text, formula->position);
    }
    array_each (name, &formula->names) {
        if (!add_named(p, (struct listed_event){.text = name->text}))
            return blame(p, metric->formula_text, name->position);
        array_push(&metric->operands, p->index);
    }
    return true;
}

static void quantity_free(struct quantity *quantity)
{
    formula_free(&quantity->formula);
    array_free(&quantity->operands);
}

static bool add_formula(struct planner *p, const char *name, const char *text, const char *note)
{
    struct quantity metric = named(name);

    metric.formula_text = text;
    metric.note = note;
    bool parsed = add_operands(p, &metric);
    if (parsed && !find(p, name))
        return add(p, metric);
    quantity_free(&metric);
    return parsed;
}

static bool add_known_metric(struct planner *p, const char *name)
{
    const struct cpu_model *model = p->plan->machine.pmus[0].model;
    const struct catalog_row *formula = catalog_find(ROW_FORMULA, model, name);
    struct quantity absent = named(name);

    if (formula)
        return add_formula(p, name, formula->text, formula->note);
    absent.missing =
        arena_printf(&p->plan->set.arena,
                     "tare has no formula for it on %s; write one with --metric NAME=FORMULA",
                     model ? model->title : "this processor");
    return add(p, absent);
}

static bool add_named(struct planner *p, struct listed_event listed)
{
    const struct catalog_row *metric = catalog_find(ROW_METRIC, NULL, listed.text);
    enum usage_item item = usage_named(listed.text);

    if (listed.in_braces)
        return add_event(p, listed);
    if (find(p, listed.text))
        return true;
    if (metric)
        return add_known_metric(p, metric->name);
    if (strcmp(listed.text, NOMINAL_HZ) == 0)
        return add(p, named(NOMINAL_HZ));
    if (item != USAGE_NONE && !catalog_event(listed.text))
        return add(p, named(usage_name(item)));
    return add_event(p, listed);
}

static bool add_list(struct planner *p, const char *text, bool asked)
{
    event_list list = {0};
    bool added = event_list_parse(&list, text, &p->plan->set.arena, p->error);

    array_each (listed, &list)
        if (added && (added = add_named(p, *listed)))
            p->plan->quantities.items[p->index].asked |= asked;
    array_free(&list);
    return added;
}

static bool add_own_metric(struct planner *p, const char *text)
{
    const char *equals = strchr(text, '=');
    size_t length = 0;

    if (!equals)
        return add_formula(p, text, text, NULL);
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    if (!isalpha((unsigned char)text[0]) || text + length + strspn(text + length, " ") != equals) {
        fail(p->error,
             "a metric's name is letters, digits and _; write it as ipc=instructions/cycles");
        return blame(p, text, isalpha((unsigned char)text[0]) ? length : 0);
    }
    const char *name = arena_text(&p->plan->set.arena, text, length);
    if (find(p, name) || catalog_event(name) || usage_named(name) != USAGE_NONE) {
        fail(p->error, "the name '%s' is taken; choose another for the metric", name);
        return blame(p, text, 0);
    }
    return add_formula(p, name, equals + 1, NULL) ||
           blame(p, text, p->options->bad_position + (size_t)(equals + 1 - text));
}

static bool has_operands(struct planner *p, const char *formula_text)
{
    struct formula formula;
    bool has_all = formula_parse(&formula, formula_text);

    array_each (name, &formula.names)
        has_all = has_all && (find(p, name->text) || strcmp(name->text, NOMINAL_HZ) == 0);
    formula_free(&formula);
    return has_all;
}

/* Those that need no further counter. */
static void add_free_metrics(struct planner *p)
{
    for (const struct catalog_row *row = catalog_rows; row->name; row++) {
        const struct catalog_row *formula =
            row->kind == ROW_METRIC
                ? catalog_find(ROW_FORMULA, p->plan->machine.pmus[0].model, row->name)
                : NULL;
        if (formula && has_operands(p, formula->text))
            add_known_metric(p, row->name);
    }
}

bool plan_make(struct stat_plan *plan, struct stat_options *options, struct error *error)
{
    struct planner p = {plan, options, error, 0};

    *plan = (struct stat_plan){.set.machine = &plan->machine};
    machine_detect(&plan->machine);
    array_each (list, &options->events)
        if (!add_list(&p, *list, true))
            return false;
    if (!options->events.count)
        add_list(&p, USUAL_EVENTS, false);
    for (enum usage_item item = 0; item <= USAGE_MAX_RSS_BYTES; item++)
        add_list(&p, usage_name(item), false);
    if (!options->events.count)
        add_list(&p, "migrations", false);
    array_each (metric, &options->metrics)
        if (!add_own_metric(&p, *metric))
            return false;
    add_free_metrics(&p);
    return true;
}

void plan_free(struct stat_plan *plan)
{
    array_each (quantity, &plan->quantities)
        quantity_free(quantity);
    array_free(&plan->quantities);
    set_free(&plan->set);
}
