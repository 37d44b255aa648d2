/* Where the virtual PMU meets the program's system calls. None of these holds the engine's lock. */
#ifndef TARE_ENGINE_PMU_H
#define TARE_ENGINE_PMU_H

#include "engine/kernel/syscalls.h"

long handle_perf_event_open(struct call *call);

/* Hands libtare's figures to tare, for the profile. */
long handle_memfd_create(struct call *call);

/* After a call on a path. */
void pmu_notice_path(const struct call *call, const char *path, long result);

/* Returns whether it has made the call, which it does if that concerns an event. */
bool pmu_takes_call(struct call *call, long *result);

/* With the lock. False if no virtual counter has this index. */
bool pmu_read_counter(uint32_t index, uint64_t *value);

#endif
