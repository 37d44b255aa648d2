/* A measured quantity that says where it came from, or why it could not be had. */
#ifndef TARE_PROFILE_FIGURE_H
#define TARE_PROFILE_FIGURE_H

#include <stdbool.h>
#include <stdint.h>

/* Both enumerations are stored in profiles: only append. */
enum figure_source {
    SOURCE_EXACT,
    SOURCE_PMU,
    SOURCE_KERNEL,
    SOURCE_CLOCK,
    SOURCE_SAMPLED,
    SOURCE_MODEL,
    SOURCE_LIMIT,
};

/* What `low` and `high` mean. */
enum figure_range {
    RANGE_NONE,
    RANGE_CONFIDENCE,
    RANGE_OBSERVED,
    RANGE_BOUNDS,
    RANGE_DEFINITION,
    RANGE_LIMIT,
};

struct figure {
    const char *missing; /* the cause and the fix; if set, nothing else is */
    enum figure_source source;
    bool is_count; /* `count` holds the value exactly, and `value` approximately */
    uint64_t count;
    double value;
    enum figure_range range;
    double low, high;
    double coverage; /* if it was scaled up, the share of the time that was counted; else 0 */
};

struct figure figure_count(uint64_t count, enum figure_source source);
struct figure figure_real(double value, enum figure_source source);
struct figure figure_missing(const char *cause_and_fix);
/* The coverage of something made from both. */
double figure_least_coverage(const struct figure *a, const struct figure *b);

const char *figure_source_name(enum figure_source source);
const char *figure_range_name(enum figure_range range);

#endif
