/* Gathers the libtare segments of a counted run into its profile. */
#ifndef TARE_COLLECT_TRANSLATED_REGIONS_H
#define TARE_COLLECT_TRANSLATED_REGIONS_H

#include <sys/resource.h>

#include "profile/profile.h"

/* Starts as {0}. */
struct kept_segments {
    ARRAY(int) fds;
    struct rlimit usual_limit; /* on descriptors, if it has been raised */
    size_t unreadable, refused;
};

/* Takes over the descriptor. */
void segments_keep(struct kept_segments *segments, int fd, struct profile *profile);

/* Reads and closes those that nothing can write to any more. */
void segments_collect(struct kept_segments *segments, struct profile *profile);

/* Reads all the rest as they stand, and adds the warnings. */
void segments_collect_all(struct kept_segments *segments, struct profile *profile);

#endif
