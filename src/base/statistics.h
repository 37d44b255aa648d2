/* Summaries of repeated measurements. */
#ifndef TARE_BASE_STATISTICS_H
#define TARE_BASE_STATISTICS_H

#include <stddef.h>

struct spread {
    double median, min, max;
};

/* Sorts the values, of which there is at least one. */
struct spread spread_of(double *values, size_t count);

#endif
