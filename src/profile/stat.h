/* What `tare stat` keeps beside a profile's totals. */
#ifndef TARE_PROFILE_STAT_H
#define TARE_PROFILE_STAT_H

#include "base/array.h"
#include "profile/figure.h"

/* What lies behind the total of the same name. */
struct stat_series {
    const char *name;
    const char *formula;            /* if it is derived, or NULL */
    const char *note;               /* a caveat, or NULL */
    ARRAY(double) runs;             /* its value in each run that had one */
    ARRAY(struct figure) intervals; /* none, or one for each of the interval_ends */
};

struct stat_record {
    uint64_t runs;
    ARRAY(struct stat_series) series;
    ARRAY(double) interval_ends; /* seconds since the start */
};

/* NULL if there is none of that name. */
const struct stat_series *stat_series_named(const struct stat_record *record, const char *name);
void stat_record_free(struct stat_record *record);

#endif
