#include "explain/diff.h"

#include <string.h>

#include "explain/build.h"

static const char *const side_names[SIDES] = {"old", "new"};

static const char *why_incomparable(struct arena *arena, const struct figure *const *figures)
{
    if (figures[OLD] && figures[OLD]->missing && figures[NEW] && figures[NEW]->missing)
        return arena_printf(arena, "it is missing from both profiles: %s", figures[NEW]->missing);
    for (enum side side = OLD; side < SIDES; side++) {
        if (!figures[side])
            return arena_printf(arena, "the %s profile does not have it", side_names[side]);
        if (figures[side]->missing)
            return arena_printf(arena, "it is missing from the %s profile: %s", side_names[side],
                                figures[side]->missing);
    }
    if (figures[OLD]->source == figures[NEW]->source)
        return NULL;
    return arena_printf(arena, "its source is %s in the old profile and %s in the new",
                        figure_source_name(figures[OLD]->source),
                        figure_source_name(figures[NEW]->source));
}

static double low_of(const struct figure *figure)
{
    return figure->range == RANGE_NONE ? figure->value : figure->low;
}

static double high_of(const struct figure *figure)
{
    return figure->range == RANGE_NONE ? figure->value : figure->high;
}

struct diff_total diff_figures(struct arena *arena, const char *name, const struct figure *old,
                               const struct figure *new)
{
    struct diff_total total = {name, .figures = {old, new}};
    total.incomparable = why_incomparable(arena, total.figures);
    if (total.incomparable || !old || !new)
        return total;
    total.change = old->is_count && new->is_count ? (double)(int64_t)(new->count - old->count)
                                                  : new->value - old->value;
    total.within_noise = (old->range != RANGE_NONE || new->range != RANGE_NONE) &&
                         low_of(new) <= high_of(old) && low_of(old) <= high_of(new);
    return total;
}

static bool compare_totals(struct diff *diff, struct profile *const *profiles)
{
    bool alike = false;
    for (enum side side = OLD; side < SIDES; side++) {
        array_each (total, &profiles[side]->totals) {
            if (diff_total(diff, total->name))
                continue;
            array_push(&diff->totals, diff_figures(&diff->arena, total->name,
                                                   profile_total(profiles[OLD], total->name),
                                                   profile_total(profiles[NEW], total->name)));
            alike |= !array_last(&diff->totals)->incomparable;
        }
    }
    return alike;
}

/* Each fills in its part of the diff, and returns whether the profiles had anything for it. */
static bool (*const comparisons[])(struct diff *, struct profile *const *) = {
    compare_totals, compare_functions, compare_memory, compare_samples, compare_regions,
    /* New comparisons go here. */
};

bool diff_profiles(struct diff *diff, struct profile *old, struct profile *new, struct error *error)
{
    *diff = (struct diff){.profiles = {old, new}};
    bool alike = false;
    for (size_t i = 0; i < LENGTH(comparisons); i++)
        alike |= comparisons[i](diff, (struct profile *[]){old, new});
    if (!alike) {
        diff_free(diff);
        return fail(error,
                    "cannot compare a %s profile with a %s profile: they have no figure "
                    "from the same source; measure both builds with the same command",
                    old->kind, new->kind);
    }
    compare_setups(diff);
    return true;
}

void diff_free(struct diff *diff)
{
    array_each (function, &diff->functions) {
        array_free(&function->callers);
        array_free(&function->moves);
    }
    array_each (region, &diff->regions)
        array_free(&region->per_pass);
    array_free(&diff->regions);
    array_free(&diff->functions);
    array_free(&diff->changed);
    array_free(&diff->sampled);
    array_free(&diff->stalls);
    array_free(&diff->totals);
    array_free(&diff->warnings);
    arena_free(&diff->arena);
}

const struct diff_total *diff_total(const struct diff *diff, const char *name)
{
    array_each (total, &diff->totals)
        if (strcmp(total->name, name) == 0)
            return total;
    return NULL;
}

const char *diff_side_name(enum side side)
{
    return side_names[side];
}

const char *diff_cause_name(enum diff_cause cause)
{
    static const char *const names[] = {
        [CAUSE_CALLS] = "calls", [CAUSE_PATH] = "path",       [CAUSE_CODE] = "code",
        [CAUSE_ADDED] = "added", [CAUSE_REMOVED] = "removed", [CAUSE_INLINED] = "inlined",
    };
    return names[cause];
}
