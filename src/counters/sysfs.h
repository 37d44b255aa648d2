/* The PMUs that the kernel describes in sysfs: their events, fields and processors. */
#ifndef TARE_COUNTERS_SYSFS_H
#define TARE_COUNTERS_SYSFS_H

#include "base/alloc.h"
#include "base/array.h"
#include "base/error.h"
#include "counters/core/event.h"

typedef ARRAY(int) cpu_array;

/* Both are sorted, and to be freed with array_free. In a pattern, a last N stands for any number;
 * NULL matches all. */
text_array sysfs_pmus(const char *root, const char *pattern, struct arena *arena);
text_array sysfs_events(const char *root, const char *pmu, struct arena *arena);

/* Sets the type and configs from terms such as "event=0xc4,umask=1", or from an event's name. */
bool sysfs_encode(const char *root, const char *pmu, const char *terms,
                  struct perf_event_attr *attr, struct error *error);
/* What a named event's count is to be multiplied by, or 1. */
double sysfs_scale(const char *root, const char *pmu, const char *event);
/* One processor for each socket, or none if the PMU counts threads. */
cpu_array sysfs_cpus(const char *root, const char *pmu);

#endif
