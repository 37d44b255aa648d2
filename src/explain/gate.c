#include "explain/gate.h"

#include <string.h>

#include "base/nearest.h"
#include "symbols/stem.h"

bool gate_parse(struct gate_limit *limit, const char *text, struct error *error)
{
    const char *equals = strrchr(text, '='); /* the last, for the sake of operator== */
    const char *amount = equals ? equals + 1 : text;
    *limit = (struct gate_limit){text, equals ? (size_t)(equals - text) : 0, amount, .amount = 0};
    char *end;
    limit->amount = strtod(amount, &end);
    limit->is_percentage = *end == '%';
    size_t digits = strspn(amount, "0123456789.");
    if (equals == text || !digits || end != amount + digits || end[limit->is_percentage])
        return fail(error, "--fail-above needs a limit such as 1%%, 5000 or NAME=1%%, not '%s'",
                    text);
    return true;
}

static void add_check(struct gate *gate, const struct gate_limit *limit, struct diff_total subject)
{
    /* Multiplied out, so that growth of exactly the limit is not rounded over it. */
    bool above = limit->is_percentage
                     ? subject.change * 100 > limit->amount * subject.figures[OLD]->value
                     : subject.change > limit->amount;
    struct gate_check check = {*limit, subject, above && !subject.within_noise};
    gate->exceeded |= check.exceeded;
    array_push(&gate->checks, check);
}

static bool check_total(struct gate *gate, const struct gate_limit *limit,
                        const struct diff_total *total, struct error *error)
{
    if (total->incomparable)
        return fail(error, "cannot gate on %s, because %s", total->name, total->incomparable);
    add_check(gate, limit, *total);
    return true;
}

static bool row_answers_to(const struct diff_function *row, const char *name)
{
    for (enum side side = OLD; side < SIDES; side++)
        if (row->costs[side].function && function_answers_to(row->costs[side].function, name))
            return true;
    return strcmp(row->label, name) == 0;
}

static bool row_took_in(const struct diff_function *row, const char *name)
{
    array_each (move, &row->moves)
        if (name_answers_to(move->callee, name))
            return true;
    return false;
}

static void check_row(struct gate *gate, const struct gate_limit *limit, const struct diff *diff,
                      const struct diff_function *row)
{
    struct figure *figures = arena_alloc(&gate->arena, SIDES * sizeof *figures);
    for (enum side side = OLD; side < SIDES; side++)
        figures[side] = variation_figure(diff->profiles[side], row->costs[side].function,
                                         row->costs[side].instructions);
    add_check(gate, limit, diff_figures(&gate->arena, row->label, &figures[OLD], &figures[NEW]));
}

static bool refuse_name(const struct diff *diff, const char *name, struct error *error)
{
    struct nearest nearest = {.typed = name};
    array_each (total, &diff->totals)
        nearest_offer(&nearest, total->name);
    array_each (row, &diff->functions)
        nearest_offer(&nearest, row->name);
    if (nearest.best)
        return fail(error,
                    "cannot gate on '%s': neither profile has a total or a function of that "
                    "name; did you mean '%s'?",
                    name, nearest.best);
    return fail(error,
                "cannot gate on '%s': neither profile has a total or a function of that "
                "name; tare report --top 0 lists them",
                name);
}

/* A function that was inlined is judged by the rows that hold its cost. */
static bool check_functions(struct gate *gate, const struct gate_limit *limit, const char *name,
                            const struct diff *diff, struct error *error)
{
    size_t before = gate->checks.count;
    bool gone = false;
    array_each (row, &diff->functions) {
        bool named = row_answers_to(row, name);
        if (named && row->cause == CAUSE_REMOVED)
            gone = true;
        else if (named || row_took_in(row, name))
            check_row(gate, limit, diff, row);
    }
    if (gate->checks.count > before)
        return true;
    if (gone)
        return fail(error,
                    "cannot gate on '%s': it did not run in the new profile; if it was "
                    "renamed or removed, change the gate",
                    name);
    return refuse_name(diff, name, error);
}

static bool cover_the_same(const struct diff *diff, struct error *error)
{
    const char *scopes[SIDES];
    for (enum side side = OLD; side < SIDES; side++) {
        if (diff->profiles[side]->partial)
            return fail(error,
                        "cannot gate on the %s profile, which covers only part of its run; "
                        "tare report shows why",
                        diff_side_name(side));
        const char *only = profile_fact(diff->profiles[side], "only");
        scopes[side] = only ? only : "the whole program";
    }
    return strcmp(scopes[OLD], scopes[NEW]) == 0 ||
           fail(error,
                "cannot gate: the old profile covers %s and the new one %s; count both with "
                "the same --only",
                scopes[OLD], scopes[NEW]);
}

/* REGION:COUNTER, COUNTER for that of every region, or REGION for its instructions. */
static const struct diff_total *region_subject(const struct diff_region *row, const char *name)
{
    size_t length = strlen(row->name);
    if (strncmp(name, row->name, length) != 0 || (name[length] && name[length] != ':'))
        return diff_region_counter(row, name);
    return diff_region_counter(row, name[length] ? name + length + 1 : "instructions");
}

/* A region that only one run went through is passed over, unless nothing else is left. */
static bool check_regions(struct gate *gate, const struct gate_limit *limit, const char *name,
                          const struct diff *diff, struct error *error)
{
    size_t before = gate->checks.count;
    struct diff_total subject = {0};
    array_each (row, &diff->regions) {
        const struct diff_total *total = region_subject(row, name);
        if (!total)
            continue;
        subject = *total;
        subject.name = arena_printf(&gate->arena, "%s per pass of %s", total->name, row->name);
        if (row->regions[OLD] && region_passes(row->regions[OLD]) && row->regions[NEW] &&
            region_passes(row->regions[NEW]) && !check_total(gate, limit, &subject, error))
            return false;
    }
    return gate->checks.count > before || !subject.name ||
           check_total(gate, limit, &subject, error);
}

bool gate_apply(struct gate *gate, const struct gate_limit *limit, const struct diff *diff,
                struct error *error)
{
    if (!cover_the_same(diff, error))
        return false;
    const char *name = limit->name_length
                           ? arena_text(&gate->arena, limit->text, limit->name_length)
                           : "instructions";
    const struct diff_total *total = diff_total(diff, name);
    if (total)
        return check_total(gate, limit, total, error);
    size_t before = gate->checks.count;
    if (!check_regions(gate, limit, name, diff, error))
        return false;
    if (gate->checks.count > before)
        return true;
    if (limit->name_length && diff->regions.count && !diff->functions.count)
        return fail(error, "cannot gate on '%s'; name a region and a counter, as in %s:seconds=%s",
                    name, diff->regions.items[0].name, limit->amount_text);
    if (limit->name_length)
        return check_functions(gate, limit, name, diff, error);
    return fail(error,
                "cannot gate on instructions, which neither profile has; name another "
                "total, as in --fail-above NAME=%s",
                limit->amount_text);
}

void gate_free(struct gate *gate)
{
    array_free(&gate->checks);
    arena_free(&gate->arena);
}
