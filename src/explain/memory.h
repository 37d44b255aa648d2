/* Turns evidence about memory into a profile's totals and memory section. Call them in this order;
 * the first two are each optional. */
#ifndef TARE_EXPLAIN_MEMORY_H
#define TARE_EXPLAIN_MEMORY_H

#include "collect/memory_model.h"
#include "collect/memory_readings.h"

/* What the cache model needs to know of a peak. */
struct memory_machine memory_machine_of(const struct peak *peak);

/* Returns the share of the stall that is on lines that came in order. */
double memory_from_model(struct profile *profile, const struct memory_evidence *evidence);

/* Adds every metric as a total. Stalls and per-core traffic serve where the model did not run, and
 * then the profile's samples are of the stall event. A socket's traffic always serves. */
void memory_from_readings(struct profile *profile, const struct memory_readings *readings);

struct memory_context {
    double given_peak;      /* bytes a second, or 0 for the profile's measured peak */
    double streaming;       /* from memory_from_model, or 0 */
    const char *why_absent; /* the cause and the fix, for figures that nothing gave */
};

/* Holds the traffic against the peak, and gives the verdict. */
void memory_conclude(struct profile *profile, const struct memory_context *context);

#endif
