/* The regions, by name. They last as long as the library, and stay good in a forked child. */
#ifndef TARE_REGIONS_NAMES_H
#define TARE_REGIONS_NAMES_H

#include "wire/region_segment.h"

struct tare_region {
    uint32_t index;
    char name[SEGMENT_NAME_SIZE];
};

/* Passes through the first are ignored; those through the second are measured, but not kept. */
extern struct tare_region inert_region, trial_region;

/* Copies the names so far into a new segment. */
void names_publish(struct segment *segment);

#endif
