/* Makes a row of each pair of units, splits its change and finds the cause. */
#include <sys/param.h>

#include "base/sort.h"
#include "explain/build.h"
#include "profile/ranking.h"
#include "symbols/lines.h"
#include "symbols/stem.h"

enum {
    /* Work per call that explains less than a tenth of what calls do is not the cause. */
    NEGLIGIBLE = 10,
    /* Instructions that inlining can save round each call: arguments, spills, even the loop. */
    MOST_SAVED_BY_CALLER = 8,
    /* A separate debug file is slow to read: only a row with a hundredth of the weight asks. */
    WORTH_LINES = 100,
};

/* A row's units: indexes, or PROFILE_NONE. */
struct origin {
    uint32_t units[SIDES];
};

struct comparison {
    struct diff *diff;
    struct build builds[SIDES];
    ARRAY(struct origin) origins; /* by row */
};

static const char *plain_name(struct arena *arena, const struct profile_function *function)
{
    if (!function->symbol || (function->flags & FUNCTION_STUB) ||
        !function->symbol[symbol_stem_length(function->symbol)])
        return function->name;
    char *name = symbol_plain_name(function->symbol);
    const char *kept = arena_strdup(arena, name);
    free(name);
    return kept;
}

static void add_row(struct comparison *comparison, struct origin origin)
{
    struct diff *diff = comparison->diff;
    struct diff_function row = {0};
    struct unit *units[SIDES] = {0};
    for (enum side side = OLD; side < SIDES; side++) {
        struct build *build = &comparison->builds[side];
        if (origin.units[side] == PROFILE_NONE)
            continue;
        struct unit *unit = units[side] = &build->units.items[origin.units[side]];
        const struct profile_function *function = unit_function(build, unit);
        unit->row = (uint32_t)diff->functions.count;
        row.costs[side] = (struct diff_cost){function, unit->calls, unit->instructions,
                                             unit->rep_iterations, unit->instructions};
        row.module = profile_module_name(&build->profile->modules.items[function->module]);
        row.file = function->file ? function->file : row.file;
        if (unit->name_key || !units[OLD] || !units[OLD]->name_key) {
            row.id = function->id;
            row.name = plain_name(&diff->arena, function);
        }
    }
    if (units[OLD] && units[NEW])
        row.code = compare_code(comparison->builds, units[OLD], units[NEW]);
    array_push(&diff->functions, row);
    array_push(&comparison->origins, origin);
}

static void add_rows(struct comparison *comparison)
{
    const struct build *builds = comparison->builds;
    for (uint32_t i = 0; i < builds[OLD].units.count; i++)
        add_row(comparison, (struct origin){{i, builds[OLD].units.items[i].partner}});
    for (uint32_t i = 0; i < builds[NEW].units.count; i++)
        if (builds[NEW].units.items[i].partner == PROFILE_NONE)
            add_row(comparison, (struct origin){{PROFILE_NONE, i}});
}

static uint64_t detail_key(const struct diff_function *row, const char *detail)
{
    return hash_bytes(detail, strlen(detail), hash_text(row->name));
}

/* Each row gets the first of these that is its alone: name, name and file, name and module, id. */
static void label_rows(struct diff *diff)
{
    struct map uses = {0};
    array_each (row, &diff->functions) {
        ++*map_put(&uses, hash_text(row->name));
        ++*map_put(&uses, detail_key(row, row->module));
        if (row->file)
            ++*map_put(&uses, detail_key(row, basename(row->file)));
    }
    array_each (row, &diff->functions) {
        const char *detail = row->id;
        if (*map_put(&uses, hash_text(row->name)) == 1)
            detail = NULL;
        else if (row->file && *map_put(&uses, detail_key(row, basename(row->file))) == 1)
            detail = basename(row->file);
        else if (*map_put(&uses, detail_key(row, row->module)) == 1)
            detail = row->module;
        row->label = detail ? arena_printf(&diff->arena, "%s (%s)", row->name, detail) : row->name;
    }
    map_free(&uses);
}

static int64_t repeats_change(const struct diff_function *row)
{
    return (int64_t)(row->costs[NEW].rep_iterations - row->costs[OLD].rep_iterations);
}

/* From calls: what the new number of calls would add at the old cost of each. */
static void split_change(struct diff_function *row)
{
    const struct diff_cost *old = &row->costs[OLD];
    const struct diff_cost *new = &row->costs[NEW];
    row->change = (int64_t)(new->instructions - old->instructions);
    if (!old->instructions || !new->instructions)
        row->from_calls = row->change;
    else if (old->calls && new->calls)
        row->from_calls =
            (int64_t)(share_of(old->instructions, new->calls, old->calls) - old->instructions);
    row->from_work = (int64_t)((uint64_t)row->change - (uint64_t)row->from_calls);
}

static enum diff_cause cause_of(const struct diff_function *row)
{
    if (!row->costs[OLD].function || !row->costs[NEW].function)
        return row->costs[OLD].function ? CAUSE_REMOVED : CAUSE_ADDED;
    if (row->from_calls && magnitude(row->from_work) <= magnitude(row->from_calls) / NEGLIGIBLE)
        return CAUSE_CALLS;
    if (row->moves.count) {
        uint64_t moved = 0;
        array_each (move, &row->moves)
            moved += move->instructions + MOST_SAVED_BY_CALLER * move->calls;
        return magnitude(row->from_work) <= moved ? CAUSE_INLINED : CAUSE_CODE;
    }
    if (!row->from_work && !repeats_change(row))
        return CAUSE_NONE;
    return row->code == CODE_SAME ? CAUSE_PATH : CAUSE_CODE;
}

/* Whether tare vary saw the function differ that much from itself. */
static bool is_within_spread(struct diff *diff, const struct diff_function *row)
{
    struct figure figures[SIDES];
    for (enum side side = OLD; side < SIDES; side++)
        figures[side] = variation_figure(diff->profiles[side], row->costs[side].function,
                                         row->costs[side].instructions);
    return diff_figures(&diff->arena, row->name, &figures[OLD], &figures[NEW]).within_noise;
}

static uint64_t caller_change(const struct diff_caller *caller)
{
    return magnitude((int64_t)(caller->calls[NEW] - caller->calls[OLD]));
}

static int larger_change_first(const void *a, const void *b)
{
    return (caller_change(a) < caller_change(b)) - (caller_change(a) > caller_change(b));
}

static void find_callers(const struct comparison *comparison, struct diff_function *row,
                         const struct origin *origin)
{
    struct map numbers = {0}; /* from a row to an index plus 1 */
    struct diff_caller unknown = {NULL, {row->costs[OLD].calls, row->costs[NEW].calls}};
    for (enum side side = OLD; side < SIDES; side++) {
        const struct build *build = &comparison->builds[side];
        call_array calls = calls_of(&build->callers, origin->units[side]);
        array_each (call, &calls) {
            uint32_t caller = build->units.items[call->other].row;
            uint64_t *number = map_put(&numbers, caller);
            if (!*number) {
                const char *name = comparison->diff->functions.items[caller].name;
                array_push(&row->callers, (struct diff_caller){name, {0, 0}});
                *number = row->callers.count;
            }
            const uint64_t *moved =
                map_get(&build->moved_calls, call_key(call->other, origin->units[side]));
            uint64_t count = call->calls - (moved ? MIN(*moved, call->calls) : 0);
            row->callers.items[*number - 1].calls[side] = count;
            unknown.calls[side] -= MIN(count, unknown.calls[side]);
        }
    }
    map_free(&numbers);
    array_push(&row->callers, unknown);
    qsort(row->callers.items, row->callers.count, sizeof *row->callers.items, larger_change_first);
    while (row->callers.count && !caller_change(array_last(&row->callers)))
        row->callers.count--;
}

static uint64_t weight_of(const struct diff_function *row)
{
    bool opposed = (row->from_calls < 0) != (row->from_work < 0);
    uint64_t hidden = opposed ? MIN(magnitude(row->from_calls), magnitude(row->from_work)) : 0;
    uint64_t repeats = magnitude(repeats_change(row)) / REPEATS_PER_INSTRUCTION;
    return MAX(magnitude(row->change), MAX(hidden, repeats));
}

static void place_rows(struct comparison *comparison)
{
    struct diff *diff = comparison->diff;
    struct build *builds = comparison->builds;
    struct profile *profile = builds[NEW].profile;
    uint64_t total_weight = 0;
    array_each (row, &diff->functions)
        total_weight += row->weight;
    bool *looked_up = xcalloc(profile->modules.count, sizeof *looked_up);
    for (size_t i = 0; i < comparison->origins.count; i++) {
        struct diff_function *row = &diff->functions.items[i];
        if (row->cause != CAUSE_PATH)
            continue;
        const uint32_t *units = comparison->origins.items[i].units;
        struct place_found found = find_place(builds, &builds[OLD].units.items[units[OLD]],
                                              &builds[NEW].units.items[units[NEW]]);
        const struct profile_function *function = row->costs[NEW].function;
        if (found.place.kind == PLACE_NONE)
            continue;
        if (row->weight >= total_weight / WORTH_LINES && !looked_up[function->module]) {
            looked_up[function->module] = true;
            lines_look_up(profile, function->module);
        }
        locate_place(&found, profile, function);
        row->place = found.place;
    }
    free(looked_up);
}

static bool all_moved(const struct diff_function *row)
{
    const struct diff_cost *costs = row->costs;
    return !(costs[OLD].instructions | costs[NEW].instructions) &&
           (costs[OLD].own_instructions | costs[NEW].own_instructions) && !row->moves.count;
}

static void order_rows(struct diff *diff)
{
    rank_array ranks = {0};
    for (uint32_t i = 0; i < diff->functions.count; i++) {
        struct diff_function *row = &diff->functions.items[i];
        if (all_moved(row))
            array_free(&row->callers);
        else
            array_push(&ranks, (struct rank){~(row->weight + (row->cause != CAUSE_NONE)), i});
    }
    array_sort(&ranks, key);
    array_each (rank, &ranks)
        rank->key = ~magnitude(diff->functions.items[rank->index].change);
    array_sort(&ranks, key);

    struct diff_function *unordered = diff->functions.items;
    diff->functions.items = xcalloc(diff->functions.capacity, sizeof *unordered);
    diff->functions.count = ranks.count;
    for (uint32_t i = 0; i < ranks.count; i++) {
        diff->functions.items[i] = unordered[ranks.items[i].index];
        ranks.items[i] = (struct rank){~diff->functions.items[i].weight, i};
    }
    array_sort(&ranks, key);
    array_each (rank, &ranks)
        if (diff->functions.items[rank->index].cause != CAUSE_NONE)
            array_push(&diff->changed, &diff->functions.items[rank->index]);
    free(unordered);
    array_free(&ranks);
}

bool compare_functions(struct diff *diff, struct profile *const *profiles)
{
    const struct diff_total *total = diff_total(diff, "instructions");
    if (!total || total->incomparable || !total->figures[OLD] ||
        total->figures[OLD]->source != SOURCE_EXACT || !profile_has_code(profiles[OLD]) ||
        !profile_has_code(profiles[NEW]))
        return false;
    struct comparison comparison = {.diff = diff};
    for (enum side side = OLD; side < SIDES; side++)
        build_start(&comparison.builds[side], profiles[side]);
    match_units(comparison.builds);
    add_rows(&comparison);
    label_rows(diff);
    find_inlining(diff, comparison.builds);
    for (size_t i = 0; i < comparison.origins.count; i++) {
        struct diff_function *row = &diff->functions.items[i];
        split_change(row);
        row->cause = cause_of(row);
        if (row->cause != CAUSE_NONE && row->code != CODE_DIFFERENT && is_within_spread(diff, row))
            row->cause = CAUSE_NONE;
        row->weight = weight_of(row);
        if (row->costs[OLD].calls != row->costs[NEW].calls)
            find_callers(&comparison, row, &comparison.origins.items[i]);
    }
    place_rows(&comparison);
    order_rows(diff);
    array_free(&comparison.origins);
    for (enum side side = OLD; side < SIDES; side++)
        build_free(&comparison.builds[side]);
    return true;
}
