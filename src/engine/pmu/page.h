/* A virtual event's descriptor is really a memory file, which holds the page that programs map. */
#ifndef TARE_ENGINE_PMU_PAGE_H
#define TARE_ENGINE_PMU_PAGE_H

#include "engine/pmu/event.h"

/* Added to a counter's number for rdpmc. No processor has this many counters of its own. */
#define FIRST_VIRTUAL_INDEX 0x100U
#define VIRTUAL_COUNTER_BITS 48U

/* A memory file of these bytes, or an error. It never raises SIGXFSZ. */
long memory_file(const char *name, unsigned flags, const void *bytes, size_t size);

/* Returns the descriptor, or an error. */
long page_create(uint64_t id, bool close_on_exec);

/* The id of the virtual event behind a descriptor, or 0. */
uint64_t page_id(int fd);

/* The engine's own mapping, or NULL. */
struct perf_event_mmap_page *page_map(int fd);

void page_update(const struct perf_event *event);

#endif
