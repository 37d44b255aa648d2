/* The program's perf events: the virtual ones, and the kernel's, which may share their groups.
 * An event lasts while a descriptor or a mapping refers to it. All this needs the engine's lock. */
#ifndef TARE_ENGINE_PMU_EVENT_H
#define TARE_ENGINE_PMU_EVENT_H

#include <linux/perf_event.h>

#include "engine/core/thread.h"

struct perf_event {
    struct virtual_counter *counter; /* NULL if the kernel counts it */
    struct perf_event_mmap_page *page;
    struct perf_event *next;
    struct perf_event *leader, *next_member; /* a leader is its own, and first in its list */
    uint64_t id, read_format;
    int tid, opener; /* the thread that it counts, and the one that opened it */
    int holder;      /* the process that holds its counter; a vfork's child only borrows */
    int spare_fd;    /* see kernel_descriptor */
    unsigned references;
    bool inherit, starts_on_exec;
    bool enabled;    /* of the kernel's; a virtual one's is in its counter */
    bool standalone; /* the kernel's, and does not know that its leader is virtual */
};

extern struct perf_event *events;

/* There is none until the program opens an event. May be read without the lock. */
extern _Atomic unsigned event_references;

/* It leads a group of its own. */
struct perf_event *event_new(void);

struct perf_event *event_of_descriptor(int fd);
void event_add_descriptor(struct perf_event *event, int fd);
void event_add_mapping(struct perf_event *event, uint64_t address);
void events_drop_descriptors(unsigned first, unsigned last);
void events_drop_mappings(uint64_t start, uint64_t end);

/* For reading or switching one of the kernel's events. Negative if there is none. */
int kernel_descriptor(const struct perf_event *event);

#endif
