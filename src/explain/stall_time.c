/* The translated run keeps no time that matches the native one's. So each sample carries its share
 * of its site's stall and traffic to the interval in which it was taken. */
#include <sys/param.h>

#include "base/clock.h"
#include "base/sort.h"
#include "explain/stall_code.h"

#define FEWEST_INTERVALS 4U
#define MOST_INTERVALS 60U
#define SAMPLES_PER_INTERVAL 20U

static size_t site_of(const struct profile *profile, const struct timed_sample *sample)
{
    return sample->site == PROFILE_NONE ? profile->sampling.sites.count : sample->site;
}

void stall_spread_over_time(const struct profile *profile, const struct memory_evidence *evidence,
                            const struct stall_cost *sites, struct stall_estimate *estimate)
{
    size_t count = MIN(MOST_INTERVALS, evidence->timeline.count / SAMPLES_PER_INTERVAL);

    if (count < FEWEST_INTERVALS || !(evidence->seconds > 0))
        return;
    double *weights = xcalloc(profile->sampling.sites.count + 1, sizeof *weights);
    double length = evidence->seconds / (double)count;
    for (size_t i = 0; i < count; i++)
        array_push(&estimate->intervals, (struct stall_interval){.start = (double)i * length,
                                                                 .end = (double)(i + 1) * length});
    array_each (sample, &evidence->timeline)
        weights[site_of(profile, sample)] += (double)sample->weight;
    array_each (sample, &evidence->timeline) {
        size_t index = (size_t)((double)sample->nanoseconds / NS_PER_SECOND / length);
        struct stall_cost *cost = &estimate->intervals.items[MIN(index, count - 1)].cost;
        size_t site = site_of(profile, sample);

        if (sample->weight)
            stall_cost_add(cost, &sites[site], (double)sample->weight / weights[site]);
        cost->samples++;
    }
    free(weights);
}

static const struct pace *pace_at(const struct memory_evidence *evidence, uint64_t since_start)
{
    size_t earlier =
        array_count_up_to(&evidence->paces, nanoseconds, evidence->timeline.start_ns + since_start);

    return &evidence->paces.items[earlier ? earlier - 1 : 0];
}

struct pace *stall_paces_of_functions(const struct profile *profile,
                                      const struct memory_evidence *evidence)
{
    struct pace *means = xcalloc(profile->functions.count, sizeof *means);
    uint32_t *counts = xcalloc(profile->functions.count, sizeof *counts);

    /* This stays for a function whose samples were all thinned out. */
    for (size_t i = 0; i < profile->functions.count; i++)
        means[i] = evidence->paces.items[evidence->paces.count / 2];
    array_each (sample, &evidence->timeline) {
        if (sample->site == PROFILE_NONE)
            continue;
        uint32_t function = profile->sampling.sites.items[sample->site].function;
        const struct pace *pace = pace_at(evidence, sample->nanoseconds);
        struct pace *mean = &means[function];
        double count = ++counts[function];

        mean->cycles_per_second += (pace->cycles_per_second - mean->cycles_per_second) / count;
        mean->slots_per_second += (pace->slots_per_second - mean->slots_per_second) / count;
        mean->fetches_per_second += (pace->fetches_per_second - mean->fetches_per_second) / count;
    }
    free(counts);
    return means;
}
