#include "collect/translated_pmu.h"

#include <string.h>

#include "counters/core/event.h"

static const struct {
    const char *name;
    enum exact_event event;
} portable_names[] = {
    {"instructions", EVENT_INSTRUCTIONS},
    {"branches", EVENT_BRANCHES},
    {"conditional_branches", EVENT_CONDITIONAL_BRANCHES},
    {"loads", EVENT_LOADS},
    {"stores", EVENT_STORES},
    {"l1_dcache_loads", EVENT_LOADS},
    {"l1_dcache_stores", EVENT_STORES},
};

/* Both vendors keep these two codes the same on every model. */
enum {
    RAW_INSTRUCTIONS = 0xc0,
    RAW_INTEL_BRANCHES = 0xc4,
    RAW_AMD_BRANCHES = 0xc2,
    NETBURST_FAMILY = 15
};

static void add_code(struct virtual_pmu *pmu, uint32_t type, uint64_t config,
                     enum exact_event event)
{
    pmu->codes[pmu->code_count++] = (struct virtual_code){config, type, event};
}

void virtual_pmu_describe(struct virtual_pmu *pmu)
{
    struct machine machine;
    struct event found;

    machine_detect(&machine);
    for (size_t i = 0; i < sizeof portable_names / sizeof *portable_names; i++) {
        if (event_lookup(&machine, 0, portable_names[i].name, &found) != 0)
            continue;
        add_code(pmu, found.attr.type, found.attr.config, portable_names[i].event);
        /* On a hybrid processor, the upper half of a generic event may name the kind of core. */
        if (found.attr.type != PERF_TYPE_RAW && found.attr.config > UINT32_MAX)
            add_code(pmu, found.attr.type, (uint32_t)found.attr.config, portable_names[i].event);
    }

    bool amd = strcmp(machine.id.vendor, "amd") == 0;
    if (amd || (strcmp(machine.id.vendor, "intel") == 0 && machine.id.family != NETBURST_FAMILY)) {
        add_code(pmu, PERF_TYPE_RAW, RAW_INSTRUCTIONS, EVENT_INSTRUCTIONS);
        add_code(pmu, PERF_TYPE_RAW, amd ? RAW_AMD_BRANCHES : RAW_INTEL_BRANCHES, EVENT_BRANCHES);
    }
}
