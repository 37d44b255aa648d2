/* Vendors' event names, through libpfm4. It is loaded on first use, since that takes milliseconds.
 */
#ifndef TARE_COUNTERS_VENDOR_H
#define TARE_COUNTERS_VENDOR_H

#include <stdbool.h>
#include <stdint.h>

/* libpfm4 has its own perf_event_attr, whose header cannot meet the kernel's. */
struct vendor_code {
    uint32_t type;
    uint64_t config, config1;
    bool user, kernel;
};

/* Makes it take this PMU for the processor's. Call it first; it changes the environment. */
void vendor_assume(const char *libpfm_name);
bool vendor_available(void);
/* User mode, unless the name has :k. */
bool vendor_encode(const char *name, struct vendor_code *code);

typedef void vendor_visitor(void *context, const char *name, const char *description);
/* Every event of the processor's cores, once for each unit mask. The text does not last. */
void vendor_each(vendor_visitor *visit, void *context);

#endif
