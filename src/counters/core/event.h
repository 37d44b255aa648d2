/* From an event's name to what perf_event_open takes. */
#ifndef TARE_COUNTERS_CORE_EVENT_H
#define TARE_COUNTERS_CORE_EVENT_H

#include <linux/perf_event.h>

#include "counters/core/machine.h"

enum {
    EVENT_NAME_SIZE = 128
};

enum event_mode {
    MODE_USER = 1,
    MODE_KERNEL = 2,
};

struct event {
    /* The same for every spelling: page-faults is page_faults, and cycles:u is cycles. */
    char name[EVENT_NAME_SIZE];
    struct perf_event_attr attr; /* only the size, type, configs and exclude bits */
    bool hardware;               /* a PMU counts it, not the kernel */
    bool nanoseconds;            /* its name says seconds, but it counts these */
};

/* Takes a portable name, perf's spelling or a raw code (r01c4), then perhaps :u, :k or :uk.
 * Without those, a hardware event counts user mode, and a software event both modes, which needs
 * kernel.perf_event_paranoid below 2. `pmu` is an index in machine->pmus.
 *
 * Returns 0; -ENOENT for an unknown name; or, with the event's name set, -EOPNOTSUPP if the model
 * has no code for it or is unknown, and -EXDEV for an uncore event (see counters/resolve.h). */
int event_lookup(const struct machine *machine, size_t pmu, const char *text, struct event *event);

/* The modes that letters such as "uk" name, or 0 if they are anything else. */
unsigned event_modes(const char *letters);
/* Sets the exclude bits; 0 stands for the event's usual modes. */
void event_set_modes(struct event *event, unsigned modes);

#endif
