/* The verdict on two runs of `tare stat`: a change is real only if it clears their spread. */
#include "render/diff.h"
#include "render/stat.h"

static const struct diff_total *leading_total(const struct diff *diff)
{
    static const char *const names[] = {"instructions", "seconds"};

    for (size_t i = 0; i < LENGTH(names); i++) {
        const struct diff_total *total = diff_total(diff, names[i]);
        if (total && !total->incomparable)
            return total;
    }
    return NULL;
}

static const char *other_changes(struct arena *arena, const struct diff *diff,
                                 const struct diff_total *leading)
{
    const char *names = "";

    array_each (total, &diff->totals)
        if (total != leading && !total->incomparable && !total->within_noise && total->change != 0)
            names = arena_printf(arena, "%s%s%s", names, *names ? ", " : "", total->name);
    return *names ? arena_printf(arena, " Other changes that clear it: %s.", names) : "";
}

const char *stat_diff_headline(struct arena *arena, const struct diff *diff)
{
    uint64_t old_runs = diff->profiles[OLD]->stat.runs, new_runs = diff->profiles[NEW]->stat.runs;
    const struct diff_total *total = leading_total(diff);

    if (!old_runs || !new_runs || !total)
        return NULL;
    const char *change =
        arena_printf(arena, "%s went from %s to %s (%s)", total->name, total_value(total, OLD).text,
                     total_value(total, NEW).text,
                     signed_percentage(total->change, total->figures[OLD]->value).text);
    if (old_runs == 1 || new_runs == 1)
        return arena_printf(arena,
                            "Too few runs to tell: %s, but one run has no spread; measure both "
                            "with tare stat -r 10.",
                            change);
    return arena_printf(arena, "%s: %s, which %s the spread of the runs.%s",
                        total->within_noise ? "Within the noise" : "A real change", change,
                        total->within_noise ? "does not clear" : "clears",
                        other_changes(arena, diff, total));
}
