/* The contents of data/events, built in: portable names, and each model's codes and formulas. */
#ifndef TARE_COUNTERS_CORE_CATALOG_H
#define TARE_COUNTERS_CORE_CATALOG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A microarchitecture. */
struct cpu_model {
    const char *name, *title;
    const char *libpfm;           /* libpfm4's name for its PMU */
    const struct cpu_model *like; /* gives the rows that it does not have itself, or NULL */
    unsigned counters;            /* general ones, with SMT on */
};

struct cpu_id_range {
    const char *vendor;
    unsigned family, first_model, last_model;
    const struct cpu_model *model;
};

enum row_kind {
    ROW_EVENT,   /* text describes it; origin and config say how it is counted */
    ROW_ALIAS,   /* text is the event's own name */
    ROW_CODE,    /* config and config1 on one model; text is the vendor's name, or NULL */
    ROW_UNCORE,  /* text is a sysfs event or terms of `pmu`; rows of one name add up */
    ROW_METRIC,  /* text describes it */
    ROW_FORMULA, /* text computes a metric */
};

enum event_origin {
    ORIGIN_HARDWARE, /* the kernel knows each processor's code for these two */
    ORIGIN_CACHE,
    ORIGIN_SOFTWARE,
    ORIGIN_MODEL,
    ORIGIN_UNCORE,
};

struct catalog_row {
    enum row_kind kind;
    const struct cpu_model *model; /* or NULL if it holds for all */
    const char *name, *text;
    const char *note; /* a caveat, or NULL */
    const char *pmu;
    enum event_origin origin;
    uint64_t config[2];
};

/* Each ends in a row of zeros. */
extern const struct cpu_model cpu_models[];
extern const struct cpu_id_range cpu_id_ranges[];
extern const struct catalog_row catalog_rows[];

/* Names match whatever their case, and with - for _. */
bool catalog_same_name(const char *a, const char *b);

/* By our name or libpfm4's. These return NULL for one that is not listed. */
const struct cpu_model *catalog_model_named(const char *name);
const struct cpu_model *catalog_model_of(const char *vendor, unsigned family, unsigned model);

/* Whether a row holds for a model, which is NULL if unknown. */
bool catalog_applies(const struct catalog_row *row, const struct cpu_model *model);
/* The model's own row, else that of the model it is like, else the one for all, else NULL. */
const struct catalog_row *catalog_find(enum row_kind kind, const struct cpu_model *model,
                                       const char *name);
/* The ROW_EVENT with this name or alias, or NULL. */
const struct catalog_row *catalog_event(const char *name);

#endif
