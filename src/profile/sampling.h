/* What samples say, and how sure they are. */
#ifndef TARE_PROFILE_SAMPLING_H
#define TARE_PROFILE_SAMPLING_H

#include "profile/profile.h"

/* Adds the sites up into the functions' and the profile's samples and weights. */
void sampling_add_up(struct profile *profile);

/* The share of the run that samples of this weight stand for, with its 95% confidence interval. */
struct figure sampling_share(const struct profile_sampling *sampling, uint64_t weight);

/* The same in seconds of user CPU time. Only for a profile whose sampling `measures_time`. */
struct figure sampling_seconds(const struct profile_sampling *sampling, uint64_t weight);

#endif
