/* The program's perf events: the virtual ones, and the kernel's, which may share their groups.
 * An event lasts while a descriptor or a mapping refers to it. All this needs the engine's lock. */
#ifndef TARE_ENGINE_PMU_EVENT_H
#define TARE_ENGINE_PMU_EVENT_H

#include <linux/perf_event.h>

#include "engine/core/thread.h"

/* Added to a counter's number for rdpmc. No processor has this many counters of its own. */
#define FIRST_VIRTUAL_INDEX 0x100U
#define VIRTUAL_COUNTER_BITS 48U

struct perf_event {
    struct virtual_counter *counter; /* NULL if the kernel counts it */
    struct perf_event_mmap_page *page;
    struct perf_event *leader, *next_member; /* a leader is its own, and first in its list */
    uint64_t id, read_format;
    uint64_t time_enabled, enabled_since;
    int tid, owner;
    unsigned references;
    bool enabled, inherit;
    bool standalone; /* the kernel's, and does not know that its leader is virtual */
};

/* There is none until the program opens an event. May be read without the lock. */
extern _Atomic unsigned event_references;

/* NULL for a new group. */
struct perf_event *event_new(struct perf_event *leader);

struct perf_event *event_of_descriptor(int fd);
int descriptor_of_event(const struct perf_event *event);
void event_add_descriptor(struct perf_event *event, int fd);
void event_add_mapping(struct perf_event *event, uint64_t address);
void events_drop_descriptors(unsigned first, unsigned last);
void events_drop_mappings(uint64_t start, uint64_t end);

/* Gives the counters of a process that is ending back to the ledger. */
void events_end_process(int pid);

bool group_has_virtual_event(const struct perf_event *event);

/* Starts or stops the group's events, to match what is enabled. */
void group_schedule(struct perf_event *leader);

/* Of a virtual event. */
uint64_t event_count(const struct perf_event *event);
uint64_t event_time(const struct perf_event *event);
void event_reset(struct perf_event *event);

#endif
