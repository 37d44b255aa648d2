/* Why a region's passes differ from one another. */
#ifndef TARE_EXPLAIN_REGION_SPREAD_H
#define TARE_EXPLAIN_REGION_SPREAD_H

#include "profile/profile.h"

/* The spread is the sum, over all passes, of the squared distance from the mean of the clean ones
 * (or of all, if none is clean). Each kind of pass has its share of that sum. */
struct spread_shares {
    bool varies; /* if not, the shares are 0 */
    double shares[PASS_KINDS];
};

struct spread_shares counter_spread(const struct profile_counter *counter);

/* Of a set that is not empty. */
double moments_mean(const struct moments *moments);

/* The mean of a pass, in seconds or events. Unless exact, it has a 95% confidence range. */
struct figure counter_per_pass(const struct profile_region *region,
                               const struct profile_counter *counter);

#endif
