/* libtare's regions in a profile. */
#ifndef TARE_PROFILE_REGIONS_H
#define TARE_PROFILE_REGIONS_H

#include "base/array.h"
#include "profile/figure.h"
#include "wire/region.h"

struct histogram_bucket {
    uint64_t index, passes; /* see bucket_of */
};

/* One whose name ends in "seconds" holds nanoseconds: see counter_unit. */
struct profile_counter {
    const char *name;
    const char *missing; /* the cause and the fix; if set, nothing below is */
    enum figure_source source;
    /* An event leaves out the passes that it did not wholly count. */
    struct moments kinds[PASS_KINDS];
    ARRAY(struct histogram_bucket) buckets; /* ascending, and none empty */
};

struct profile_region {
    const char *name;
    uint64_t passes[PASS_KINDS];    /* each under one kind */
    uint64_t disturbed[PASS_KINDS]; /* each under every disturbance that it met */
    ARRAY(struct profile_counter) counters;
};

struct profile_regions {
    ARRAY(struct profile_region) list;
    uint64_t problems[REGION_PROBLEMS];
};

struct profile;

/* Fills an empty profile from the body of a record of wire/region_record.h, or returns false. */
bool regions_decode(struct profile *profile, const byte_array *body);
/* Adds another profile's regions and problems, such as those of a second process. */
void regions_merge(struct profile *profile, const struct profile *other);
/* Adds a warning for each problem. Call it once, after any merging. */
void regions_warn(struct profile *profile);
void regions_free(struct profile_regions *regions);

/* Whether libtare made the profile, and not a command that ran the program. */
bool is_of_regions(const struct profile *profile);

const char *region_problem_name(enum region_problem problem);
/* "clean", or the disturbance's name in JSON. */
const char *pass_kind_name(enum pass_kind kind);

/* These two return NULL if there is none of that name. */
struct profile_region *region_named(const struct profile *profile, const char *name);
struct profile_counter *region_counter(const struct profile_region *region, const char *name);

uint64_t region_passes(const struct profile_region *region);
/* False for a disturbance that nothing could have seen. */
bool region_watches_for(const struct profile_region *region, enum pass_kind kind);

/* Why it has no figures, or NULL if it has. */
const char *counter_missing(const struct profile_region *region,
                            const struct profile_counter *counter);
bool counter_is_time(const struct profile_counter *counter);
/* What its values are divided by, to give seconds or events. */
double counter_unit(const struct profile_counter *counter);
struct moments counter_total(const struct profile_counter *counter);
/* Exact below 32, and otherwise within 1/32 of the true value. */
uint64_t counter_percentile(const struct profile_counter *counter, unsigned percent);

#endif
