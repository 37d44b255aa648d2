/* What the PMU's memory events read over a run, and the formulas of data/events over them. */
#ifndef TARE_COLLECT_MEMORY_READINGS_H
#define TARE_COLLECT_MEMORY_READINGS_H

#include "base/alloc.h"
#include "base/array.h"
#include "counters/core/catalog.h"
#include "profile/figure.h"

enum {
    MOST_MEMORY_EVENTS = 20
};

/* Counts since the start, in the order of `events`. */
struct memory_snapshot {
    double seconds;
    double counts[MOST_MEMORY_EVENTS];
};

/* Starts as {0}, which is nothing read. */
struct memory_readings {
    struct arena arena;
    const struct cpu_model *model;
    text_array metrics;                      /* those that this model has formulas for */
    text_array events;                       /* that the formulas need */
    const char *missing[MOST_MEMORY_EVENTS]; /* for each event, the cause and the fix, or NULL */
    /* Counts cycles stalled on memory in particular, not just any stall. NULL if none does. */
    const char *stall_event;
    ARRAY(struct memory_snapshot) snapshots; /* the first is all zeros */
};

/* Lists the metrics and events of a model, which is NULL if unknown. */
void memory_readings_plan(struct memory_readings *readings, const struct cpu_model *model);
/* A metric between two snapshots. Its text lives as long as the readings. */
struct figure memory_readings_metric(const struct memory_readings *readings, const char *name,
                                     size_t from, size_t to);
void memory_readings_free(struct memory_readings *readings);

#endif
