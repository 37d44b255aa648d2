/* The translated run keeps no time that matches the native one's. So each sample carries its share
 * of its site's stall and traffic to the interval in which it was taken. */
#include <sys/param.h>

#include "base/clock.h"
#include "explain/stall_code.h"

#define MOST_INTERVALS 60U
#define SAMPLES_PER_INTERVAL 20U

void stall_spread_over_time(const struct profile *profile, const struct memory_evidence *evidence,
                            const struct stall_cost *sites, struct stall_estimate *estimate)
{
    size_t count = MIN(MOST_INTERVALS, evidence->timeline.count / SAMPLES_PER_INTERVAL);
    double other_weight = 0;

    if (!count || !(evidence->seconds > 0))
        return;
    double length = evidence->seconds / (double)count;
    for (size_t i = 0; i < count; i++)
        array_push(&estimate->intervals, (struct stall_interval){.start = (double)i * length,
                                                                 .end = (double)(i + 1) * length});
    array_each (sample, &evidence->timeline)
        other_weight += sample->site == PROFILE_NONE ? (double)sample->weight : 0;
    array_each (sample, &evidence->timeline) {
        size_t index = (size_t)((double)sample->nanoseconds / NS_PER_SECOND / length);
        struct stall_cost *cost = &estimate->intervals.items[MIN(index, count - 1)].cost;
        bool other = sample->site == PROFILE_NONE;
        double weight =
            other ? other_weight : (double)profile->sampling.sites.items[sample->site].weight;

        if (weight > 0)
            stall_cost_add(cost, &sites[other ? profile->sampling.sites.count : sample->site],
                           (double)sample->weight / weight);
        cost->samples++;
    }
}
