/* The translated run keeps no time that matches the native one's. So each sample carries its share
 * of its site's stall and traffic to the interval in which it was taken. */
#include <sys/param.h>

#include "base/clock.h"
#include "explain/stall_code.h"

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

    if (!count || !(evidence->seconds > 0))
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
