/* The two probes behind memory/peak.h. */
#ifndef TARE_MEMORY_PROBES_H
#define TARE_MEMORY_PROBES_H

#include "base/error.h"
#include "memory/allowance.h"
#include "profile/peak.h"

struct probe {
    const struct allowance *allowance;
    size_t threads;
    size_t bytes; /* of all threads together */
    bool quick;
    bool disturbed; /* set if other work kept a kernel from even one clean pass */
};

/* Appends a row for each kernel, with and without non-temporal stores. */
bool probe_bandwidth(struct probe *probe, struct peak *peak, struct error *error);
/* Fills in the latency curve, up to a working set of probe->bytes. */
bool probe_latency(const struct probe *probe, struct peak *peak, struct error *error);

/* Reads the caches, and the latency of memory, off the curve. The stated sizes say only how many
 * steps to look for, and how large each can be. */
void find_caches(struct peak *peak, const uint64_t *stated_bytes, size_t stated_levels);

#endif
