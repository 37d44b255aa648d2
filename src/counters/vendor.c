#include "counters/vendor.h"

#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>
#include <stdio.h>
#include <stdlib.h>

#define LOAD(library, function)                                                                    \
    (pfm.function = (__typeof__(pfm.function))dlsym(library, "pfm_" #function))

static struct {
    bool tried, loaded;
    __typeof__(pfm_initialize) *initialize;
    __typeof__(pfm_get_os_event_encoding) *get_os_event_encoding;
    __typeof__(pfm_get_pmu_info) *get_pmu_info;
    __typeof__(pfm_get_event_next) *get_event_next;
    __typeof__(pfm_get_event_info) *get_event_info;
    __typeof__(pfm_get_event_attr_info) *get_event_attr_info;
} pfm;

void vendor_assume(const char *libpfm_name)
{
    setenv("LIBPFM_FORCE_PMU", libpfm_name, true);
}

bool vendor_available(void)
{
    if (!pfm.tried) {
        void *library = dlopen("libpfm.so.4", RTLD_LAZY);
        pfm.tried = true;
        pfm.loaded = library && LOAD(library, initialize) && LOAD(library, get_os_event_encoding) &&
                     LOAD(library, get_pmu_info) && LOAD(library, get_event_next) &&
                     LOAD(library, get_event_info) && LOAD(library, get_event_attr_info) &&
                     pfm.initialize() == PFM_SUCCESS;
    }
    return pfm.loaded;
}

bool vendor_encode(const char *name, struct vendor_code *code)
{
    struct perf_event_attr attr = {0};
    pfm_perf_encode_arg_t request = {.attr = &attr, .size = sizeof request};

    if (!vendor_available() ||
        pfm.get_os_event_encoding(name, PFM_PLM3, PFM_OS_PERF_EVENT, &request) != PFM_SUCCESS)
        return false;
    *code = (struct vendor_code){attr.type, attr.config, attr.config1, !attr.exclude_user,
                                 !attr.exclude_kernel};
    return true;
}

static void visit_event(int index, vendor_visitor *visit, void *context)
{
    pfm_event_info_t event = {.size = sizeof event};
    bool has_masks = false;

    if (pfm.get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
        return;
    for (int i = 0; i < event.nattrs; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof mask};
        char name[256];

        if (pfm.get_event_attr_info(index, i, PFM_OS_NONE, &mask) != PFM_SUCCESS ||
            mask.type != PFM_ATTR_UMASK)
            continue;
        snprintf(name, sizeof name, "%s:%s", event.name, mask.name);
        visit(context, name, mask.desc ? mask.desc : "");
        has_masks = true;
    }
    if (!has_masks)
        visit(context, event.name, event.desc ? event.desc : "");
}

void vendor_each(vendor_visitor *visit, void *context)
{
    /* The library may know more PMUs than its header did when tare was built. */
    for (int id = PFM_PMU_NONE; id < 4 * PFM_PMU_MAX && vendor_available(); id++) {
        pfm_pmu_info_t pmu = {.size = sizeof pmu};

        if (pfm.get_pmu_info((pfm_pmu_t)id, &pmu) != PFM_SUCCESS || !pmu.is_present ||
            pmu.type != PFM_PMU_TYPE_CORE)
            continue;
        for (int index = pmu.first_event; index >= 0; index = pfm.get_event_next(index))
            visit_event(index, visit, context);
    }
}
