/* Which processor this is, and which PMUs count its cores. */
#ifndef TARE_COUNTERS_CORE_MACHINE_H
#define TARE_COUNTERS_CORE_MACHINE_H

#include "counters/core/catalog.h"

struct processor_id {
    const char *vendor;     /* "intel", "amd", "arm" or "other" */
    unsigned family, model; /* on Arm, the implementer and the part */
    bool virtual_machine;   /* known to be one */
};

/* A hybrid processor has one of these for each kind of core. */
struct core_pmu {
    char name[32];                 /* in sysfs */
    uint32_t type;                 /* perf_event_attr's, for its raw codes */
    const struct cpu_model *model; /* NULL if it is not in our tables */
};

enum {
    MACHINE_MOST_PMUS = 4
};

struct machine {
    const char *root; /* see setting.h */
    struct processor_id id;
    bool has_pmu;
    size_t pmu_count; /* at least 1, even with no PMU, so that events can still be named */
    struct core_pmu pmus[MACHINE_MOST_PMUS];
};

void machine_detect(struct machine *machine);
/* For a recorded tree of /sys and /proc. */
void machine_detect_at(struct machine *machine, const char *root, struct processor_id id);
/* A machine with one PMU of this model, to show its events. */
void machine_imagine(struct machine *machine, const struct cpu_model *model);

#endif
