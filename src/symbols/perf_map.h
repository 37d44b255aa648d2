/* The names that a just-in-time compiler gives its code in /tmp/perf-PID.map. */
#ifndef TARE_SYMBOLS_PERF_MAP_H
#define TARE_SYMBOLS_PERF_MAP_H

#include "symbols/layout.h"

/* Leaves the layout empty if there is no such file, or if another user could have planted it. */
void perf_map_layout(struct layout *layout, int pid);

#endif
