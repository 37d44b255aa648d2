/* Reads the regions of a running process, which does not notice. */
#ifndef TARE_COLLECT_LIVE_REGIONS_H
#define TARE_COLLECT_LIVE_REGIONS_H

#include "base/error.h"
#include "profile/profile.h"

/* On failure the profile is left empty. */
bool live_regions_read(struct profile *profile, int pid, struct error *error);

/* Merges in the regions of a segment, whichever process made it. False if it cannot be read. */
bool live_regions_add_segment(struct profile *profile, int fd);

typedef ARRAY(struct profile) profile_array;

/* A profile for each of this user's processes that has regions, with its id as the fact "pid". */
profile_array live_regions_of_user(void);

#endif
