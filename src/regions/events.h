/* The events of TARE_EVENTS: chosen once for the process, and opened as a group by each thread. */
#ifndef TARE_REGIONS_EVENTS_H
#define TARE_REGIONS_EVENTS_H

#include "counters/core/group.h"
#include "counters/core/page.h"
#include "wire/region_segment.h"

enum event_method {
    EVENTS_NONE,
    EVENTS_BY_PAGE, /* rdpmc, or its arm64 twin */
    EVENTS_BY_READ,
    EVENT_METHODS
};

struct event_reading {
    uint64_t values[SEGMENT_EVENTS];
    uint64_t time_lost; /* to other users of the counters, so far */
    bool off;           /* they have the counters now */
    bool failed;
};

struct thread_events {
    enum event_method method;
    uint32_t count;      /* all that were chosen, or 0 */
    uint32_t interrupts; /* which event counts them, if it is below `count` */
    struct leader *leader;
    counter_page *pages[SEGMENT_EVENTS];
};

/* event_choice.c */

extern struct event_choice {
    struct event events[SEGMENT_EVENTS];
    uint32_t count;
    uint32_t interrupts;
    bool pages_work, pages_preferred;
} event_choice;

/* Keeps those of the wanted events that open and can run together. */
void events_choose(void);
/* Describes the chosen events, then the missing ones, and returns how many that is. */
uint32_t events_describe(struct segment_counter *counters);

/* events.c */

/* Leaves the method at EVENTS_NONE, and counts the problem, if the thread cannot have them. */
void events_open(struct thread_events *events);
bool events_open_by(struct thread_events *events, enum event_method method);
void events_close(struct thread_events *events);
/* Closes the descriptors that a forked child has of its parent's. */
void events_drop_descriptors(void);

/* Runs the same instructions every time, unless the thread is switched out in the middle. */
void events_read(const struct thread_events *events, struct event_reading *reading);
const char *events_method_name(void);

#endif
