/* The words for regions in a diff. */
#include "render/diff.h"
#include "render/regions.h"

static bool has_changed(const struct diff_total *total)
{
    return !total->incomparable && total->change != 0 && !total->within_noise;
}

static const char *describe(struct arena *arena, const struct diff_total *total)
{
    bool is_time = counter_is_time(&(struct profile_counter){.name = total->name});
    double old = total->figures[OLD]->value, new = total->figures[NEW]->value;
    double scale = is_time ? 1e9 : 1;
    return arena_printf(
        arena, "%s %s to %s (%s%s%s)", total->name, counter_value_text(old * scale, is_time).text,
        counter_value_text(new *scale, is_time).text, signed_percentage(total->change, old).text,
        old > 0 ? ", " : "", figure_source_name(total->figures[NEW]->source));
}

const char *region_diff_sentence(struct arena *arena, const struct diff *diff, size_t index,
                                 size_t top)
{
    if (index >= diff->regions.count || (top && index >= top))
        return NULL;
    const struct diff_region *row = &diff->regions.items[index];
    for (enum side side = OLD; side < SIDES; side++)
        if (!row->regions[side] || !region_passes(row->regions[side]))
            return arena_printf(arena, "Region %s has no passes in the %s profile.", row->name,
                                diff_side_name(side));
    const char *changes = "";
    array_each (total, &row->per_pass)
        if (has_changed(total))
            changes = arena_printf(arena, "%s%s%s", changes, *changes ? "; " : "",
                                   describe(arena, total));
    return arena_printf(arena, "Region %s, per pass: %s.", row->name,
                        *changes ? changes : "no change beyond the noise");
}

const char *region_diff_headline(struct arena *arena, const struct diff *diff)
{
    size_t changed = 0;
    array_each (row, &diff->regions) {
        bool any = !row->regions[OLD] || !row->regions[NEW];
        array_each (total, &row->per_pass)
            any |= has_changed(total);
        changed += any;
    }
    return arena_printf(arena, "%zu of %zu region%s changed beyond the noise.", changed,
                        diff->regions.count, diff->regions.count == 1 ? "" : "s");
}
