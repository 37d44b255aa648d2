/* Private to stat: the quantities to report, and where each one's value comes from. */
#ifndef TARE_COLLECT_STAT_PLAN_H
#define TARE_COLLECT_STAT_PLAN_H

#include "collect/stat.h"
#include "collect/usage.h"
#include "counters/formula.h"
#include "counters/set.h"

#define NO_EVENT SIZE_MAX
#define NOMINAL_HZ "nominal_hz"

struct quantity {
    const char *name, *note;
    bool asked;            /* by -e */
    size_t event;          /* in the set, or NO_EVENT */
    enum usage_item usage; /* stands in for an event that does not open */
    const char *formula_text;
    struct formula formula;
    ARRAY(size_t) operands; /* earlier quantities: one for each of the formula's names */
    const char *missing;    /* for a metric that this processor has no formula for */
    struct figure figure;   /* as last evaluated */
};

struct stat_plan {
    struct machine machine;
    struct counter_set set;
    ARRAY(struct quantity) quantities;
};

/* The plan is to be freed either way. */
bool plan_make(struct stat_plan *plan, struct stat_options *options, struct error *error);
/* Sets every figure, from the set's last read and the usage over the same time. */
void plan_evaluate(struct stat_plan *plan, const struct usage *from, const struct usage *to,
                   bool last_interval);
void plan_free(struct stat_plan *plan);

#endif
