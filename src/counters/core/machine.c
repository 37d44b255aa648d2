#include "counters/core/machine.h"

#include <dirent.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#include "counters/core/setting.h"

static struct processor_id arm_id(const char *root, long cpu)
{
    long midr =
        setting_number(0, root, "/sys/devices/system/cpu/cpu%ld/regs/identification/midr_el1", cpu);

    return (struct processor_id){"arm", (unsigned)midr >> 24, (unsigned)midr >> 4 & 0xfff, false};
}

#ifdef __x86_64__
#include <cpuid.h>

static struct processor_id own_id(void)
{
    unsigned signature, vendor, features, unused;

    __cpuid(0, unused, vendor, features, unused);
    __cpuid(1, signature, unused, features, unused);
    struct processor_id id = {"other", signature >> 8 & 0xf, signature >> 4 & 0xf, features >> 31};
    if (vendor == signature_INTEL_ebx)
        id.vendor = "intel";
    else if (vendor == signature_AMD_ebx)
        id.vendor = "amd";
    if (id.family == 6 || id.family == 0xf)
        id.model |= signature >> 12 & 0xf0;
    if (id.family == 0xf)
        id.family += signature >> 20 & 0xff;
    return id;
}
#else
static struct processor_id own_id(void)
{
    return arm_id("", 0);
}
#endif

static const struct cpu_model *model_of(struct processor_id id)
{
    return catalog_model_of(id.vendor, id.family, id.model);
}

static bool add_pmu(struct machine *machine, const char *name, struct processor_id id)
{
    long type = setting_number(-1, machine->root, PMU_DIRECTORY "/%s/type", name);
    struct core_pmu *pmu = &machine->pmus[machine->pmu_count];

    if (type < 0 || machine->pmu_count == MACHINE_MOST_PMUS || strlen(name) >= sizeof pmu->name)
        return false;
    *pmu = (struct core_pmu){.type = (uint32_t)type, .model = model_of(id)};
    memcpy(pmu->name, name, strlen(name));
    machine->pmu_count++;
    return true;
}

static void add_x86_pmus(struct machine *machine)
{
    struct processor_id atom = machine->id;

    atom.vendor = "intel-atom";
    if (!add_pmu(machine, "cpu", machine->id) && add_pmu(machine, "cpu_core", machine->id))
        add_pmu(machine, "cpu_atom", atom);
}

/* Arm's core PMUs have many names. Only they have a list of `cpus`. */
static void add_arm_pmus(struct machine *machine)
{
    char path[512];

    snprintf(path, sizeof path, "%s" PMU_DIRECTORY, machine->root);
    DIR *directory = opendir(path);
    if (!directory)
        return;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        long cpu = setting_number(-1, machine->root, PMU_DIRECTORY "/%s/cpus", entry->d_name);
        if (cpu >= 0)
            add_pmu(machine, entry->d_name, arm_id(machine->root, cpu));
    }
    closedir(directory);
}

static void assume_one_pmu(struct machine *machine, const struct cpu_model *model)
{
    machine->pmus[0] = (struct core_pmu){"cpu", PERF_TYPE_RAW, model};
    machine->pmu_count = 1;
}

void machine_detect_at(struct machine *machine, const char *root, struct processor_id id)
{
    *machine = (struct machine){.root = root, .id = id};
    if (strcmp(id.vendor, "arm") == 0)
        add_arm_pmus(machine);
    else
        add_x86_pmus(machine);
    machine->has_pmu = machine->pmu_count > 0;
    if (!machine->has_pmu)
        assume_one_pmu(machine, model_of(id));
}

void machine_detect(struct machine *machine)
{
    machine_detect_at(machine, "", own_id());
}

void machine_imagine(struct machine *machine, const struct cpu_model *model)
{
    *machine = (struct machine){.root = "", .id = {.vendor = "other"}, .has_pmu = true};
    assume_one_pmu(machine, model);
}
