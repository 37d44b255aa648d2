#include "profile/figure.h"

struct figure figure_count(uint64_t count, enum figure_source source)
{
    return (struct figure){
        .source = source, .is_count = true, .count = count, .value = (double)count};
}

struct figure figure_real(double value, enum figure_source source)
{
    return (struct figure){.source = source, .value = value};
}

struct figure figure_missing(const char *cause_and_fix)
{
    return (struct figure){.missing = cause_and_fix};
}

double figure_least_coverage(const struct figure *a, const struct figure *b)
{
    return a->coverage == 0 || (b->coverage > 0 && b->coverage < a->coverage) ? b->coverage
                                                                              : a->coverage;
}

const char *figure_source_name(enum figure_source source)
{
    static const char *const names[SOURCE_LIMIT] = {"exact", "pmu",     "kernel",
                                                    "clock", "sampled", "model"};
    return names[source];
}

const char *figure_range_name(enum figure_range range)
{
    static const char *const names[RANGE_LIMIT] = {"none", "confidence", "observed", "bounds",
                                                   "definition"};
    return names[range];
}
