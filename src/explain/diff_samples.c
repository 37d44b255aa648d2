/* Whether two sampled runs spent their time in the same functions. */
#include <math.h>
#include <string.h>

#include "base/map.h"
#include "base/sort.h"
#include "explain/build.h"

/* In standard errors: wider than the usual 2, since many functions are tested at once. */
#define SIGNIFICANCE 3.5

static bool are_alike(const struct profile_sampling *a, const struct profile_sampling *b)
{
    return a->weight && b->weight && a->effective_samples > 0 && b->effective_samples > 0 &&
           a->measures_time == b->measures_time &&
           (a->measures_time || !strcmp(a->event, b->event));
}

static void judge(struct diff_sampled *row, struct profile *const *profiles)
{
    double n[SIDES], shares[SIDES];
    for (enum side side = OLD; side < SIDES; side++) {
        n[side] = profiles[side]->sampling.effective_samples;
        shares[side] = (double)row->weights[side] / (double)profiles[side]->sampling.weight;
    }
    double pooled = (shares[OLD] * n[OLD] + shares[NEW] * n[NEW]) / (n[OLD] + n[NEW]);
    double per_sample = 1 / n[OLD] + 1 / n[NEW];
    double error = sqrt(fabs(pooled * (1 - pooled)) * per_sample);
    row->share_change = shares[NEW] - shares[OLD];
    /* Samples come whole, so half of one on each side is no evidence. */
    row->within_noise = fabs(row->share_change) - per_sample / 2 <= SIGNIFICANCE * error;
    row->rank = (uint64_t)(fabs(1 - fabs(row->share_change)) * 1e9) & UINT32_MAX;
}

bool compare_samples(struct diff *diff, struct profile *const *profiles)
{
    if (strcmp(profiles[OLD]->kind, "sample") != 0 || strcmp(profiles[NEW]->kind, "sample") != 0 ||
        !are_alike(&profiles[OLD]->sampling, &profiles[NEW]->sampling))
        return false;
    struct map numbers = {0};
    for (enum side side = OLD; side < SIDES; side++) {
        array_each (function, &profiles[side]->functions) {
            uint64_t *number = map_put(&numbers, hash_text(function->id));
            if (!function->samples)
                continue;
            if (!*number) {
                const char *module =
                    profile_module_name(&profiles[side]->modules.items[function->module]);
                array_push(&diff->sampled,
                           (struct diff_sampled){function->id, function->name, .module = module});
                *number = diff->sampled.count;
            }
            diff->sampled.items[*number - 1].samples[side] += function->samples;
            diff->sampled.items[*number - 1].weights[side] += function->sample_weight;
        }
    }
    map_free(&numbers);
    array_each (row, &diff->sampled)
        judge(row, profiles);
    array_sort(&diff->sampled, rank);
    return true;
}
