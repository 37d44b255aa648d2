/* Regions are compared by the mean of a pass, since two runs seldom make the same number. */
#include <math.h>
#include <string.h>

#include "explain/build.h"
#include "explain/region_spread.h"

static const struct figure *per_pass(struct arena *arena, const struct profile_region *region,
                                     const char *name)
{
    const struct profile_counter *counter = region ? region_counter(region, name) : NULL;
    if (!counter)
        return NULL;
    struct figure *figure = arena_alloc(arena, sizeof *figure);
    *figure = counter_per_pass(region, counter);
    return figure;
}

const struct diff_total *diff_region_counter(const struct diff_region *row, const char *name)
{
    array_each (total, &row->per_pass)
        if (strcmp(total->name, name) == 0)
            return total;
    return NULL;
}

static struct diff_region compare_region(struct arena *arena, struct profile *const *profiles,
                                         const char *name)
{
    struct diff_region row = {
        name, .regions = {region_named(profiles[OLD], name), region_named(profiles[NEW], name)}};
    for (enum side side = OLD; side < SIDES; side++) {
        if (!row.regions[side])
            continue;
        array_each (counter, &row.regions[side]->counters)
            if (!diff_region_counter(&row, counter->name))
                array_push(&row.per_pass,
                           diff_figures(arena, counter->name,
                                        per_pass(arena, row.regions[OLD], counter->name),
                                        per_pass(arena, row.regions[NEW], counter->name)));
    }
    const struct diff_total *lead = diff_region_counter(&row, "instructions");
    if (!lead || lead->incomparable)
        lead = diff_region_counter(&row, "seconds");
    if (lead && !lead->incomparable && !lead->within_noise)
        row.weight = fabs(lead->change) * (double)region_passes(row.regions[NEW]);
    return row;
}

static int heavier_first(const void *a, const void *b)
{
    const struct diff_region *first = a, *second = b;
    if (first->weight != second->weight)
        return first->weight > second->weight ? -1 : 1;
    return strcmp(first->name, second->name);
}

bool compare_regions(struct diff *diff, struct profile *const *profiles)
{
    if (!profiles[OLD]->regions.list.count || !profiles[NEW]->regions.list.count)
        return false;
    for (enum side side = OLD; side < SIDES; side++)
        array_each (region, &profiles[side]->regions.list)
            if (side == OLD || !region_named(profiles[OLD], region->name))
                array_push(&diff->regions, compare_region(&diff->arena, profiles, region->name));
    if (diff->regions.items)
        qsort(diff->regions.items, diff->regions.count, sizeof *diff->regions.items, heavier_first);
    return true;
}
