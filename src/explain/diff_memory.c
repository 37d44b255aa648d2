#include "explain/diff_memory.h"

#include <math.h>

#include "base/map.h"
#include "base/sort.h"
#include "explain/diff.h"

bool diff_has_stalls(const struct diff *diff)
{
    const struct figure *old = profile_total(diff->profiles[OLD], "memory_stall");
    const struct figure *new = profile_total(diff->profiles[NEW], "memory_stall");
    return old && !old->missing && new && !new->missing;
}

static void add_row(struct diff *diff, const struct profile_function *function,
                    const struct memory_cost *old, const struct memory_cost *new)
{
    static const struct memory_cost none;
    const struct memory_cost *from = old ? old : &none, *to = new ? new : &none;
    struct diff_stall row = {
        function,
        old,
        new,
        .change = diff_has_stalls(diff) ? to->stalled_seconds - from->stalled_seconds : 0,
        .traffic_change =
            (int64_t)(to->read_bytes + to->write_bytes - from->read_bytes - from->write_bytes),
    };
    uint64_t traffic = (uint64_t)row.traffic_change;
    row.key = memory_cost_key(
        &(struct memory_cost){.stalled_seconds = fabs(row.change),
                              .read_bytes = row.traffic_change < 0 ? -traffic : traffic});
    if (row.change != 0 || row.traffic_change)
        array_push(&diff->stalls, row);
}

static void match_functions(struct diff *diff, const struct profile *old, const struct profile *new)
{
    struct map unmatched = {0}; /* by id: one more than the index in the old profile */
    for (size_t i = 0; i < old->functions.count; i++)
        *map_put(&unmatched, hash_text(old->functions.items[i].id)) = i + 1;
    for (size_t i = 0; i < new->functions.count; i++) {
        uint64_t *number = map_put(&unmatched, hash_text(new->functions.items[i].id));
        add_row(diff, &new->functions.items[i],
                *number ? &old->memory.functions.items[*number - 1] : NULL,
                &new->memory.functions.items[i]);
        *number = 0;
    }
    for (size_t i = 0; i < old->functions.count; i++)
        if (*map_put(&unmatched, hash_text(old->functions.items[i].id)))
            add_row(diff, &old->functions.items[i], &old->memory.functions.items[i], NULL);
    map_free(&unmatched);
}

static uint64_t last_cache_bytes(const struct profile *profile)
{
    return profile->peak.caches.count ? array_last(&profile->peak.caches)->bytes : 0;
}

bool compare_memory(struct diff *diff, struct profile *const *profiles)
{
    const struct memory_use *old = &profiles[OLD]->memory, *new = &profiles[NEW]->memory;
    if (!old->functions.count || !new->functions.count || old->modelled != new->modelled)
        return false;
    if (old->scope != new->scope)
        array_push(&diff->warnings, "one profile's traffic is the whole socket's or only part of "
                                    "the program's, and the other's is not; measure both alike");
    if (old->modelled && last_cache_bytes(profiles[OLD]) != last_cache_bytes(profiles[NEW]))
        array_push(&diff->warnings, "the profiles modelled last caches of different sizes, which "
                                    "changes traffic; measure both after the same tare peak");
    match_functions(diff, profiles[OLD], profiles[NEW]);
    array_sort(&diff->stalls, key);
    return true;
}
