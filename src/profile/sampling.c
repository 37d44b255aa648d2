#include "profile/sampling.h"

#include <math.h>
#include <sys/param.h>

#define Z_95 1.96

void sampling_add_up(struct profile *profile)
{
    struct profile_sampling *sampling = &profile->sampling;
    array_each (site, &sampling->sites) {
        profile->functions.items[site->function].samples += site->samples;
        profile->functions.items[site->function].sample_weight += site->weight;
        sampling->samples += site->samples;
        sampling->weight += site->weight;
    }
}

/* Wilson's interval, which stays honest for the many functions that have only a few samples. */
struct figure sampling_share(const struct profile_sampling *sampling, uint64_t weight)
{
    double n = sampling->effective_samples;
    if (!sampling->weight || !(n > 0))
        return figure_missing("no samples were taken; run for longer, or raise -F");
    double share = MIN(1, (double)weight / (double)sampling->weight);
    double pull = Z_95 * Z_95 / n;
    double centre = (share + pull / 2) / (1 + pull);
    double margin = sqrt(pull * share * (1 - share) + pull * pull / 4) / (1 + pull);
    struct figure figure = figure_real(share, SOURCE_SAMPLED);
    figure.range = RANGE_CONFIDENCE;
    figure.low = MAX(0, MIN(share, centre - margin));
    figure.high = MIN(1, MAX(share, centre + margin));
    return figure;
}

struct figure sampling_seconds(const struct profile_sampling *sampling, uint64_t weight)
{
    struct figure figure = sampling_share(sampling, weight);
    figure.value *= sampling->seconds;
    figure.low *= sampling->seconds;
    figure.high *= sampling->seconds;
    return figure;
}
