/* Any number of events, counted over a process and all that it starts. */
#ifndef TARE_COUNTERS_SET_H
#define TARE_COUNTERS_SET_H

#include "counters/core/obstacle.h"
#include "counters/resolve.h"

struct set_event {
    struct resolved_event resolved;
    bool joins_previous;
    const char *missing;          /* the cause and the fix, if the last set_open failed for it */
    struct reading *now, *before; /* for each part, at the last two reads */
};

struct set_group {
    struct group group;
    size_t part;
    size_t events[GROUP_MOST_EVENTS];
};

/* Starts as {.machine = ...}. */
struct counter_set {
    const struct machine *machine;
    struct arena arena;
    ARRAY(struct set_event) events;
    ARRAY(struct set_group) groups;
    struct permissions permissions;
    bool knows_permissions;
};

struct counter_value {
    const char *missing;
    uint64_t count;  /* scaled up if coverage is below 1 */
    double coverage; /* the share of the time that it had a counter */
};

/* Gives the event's index. Outside braces, an event that the set has already is not added again. */
bool set_add(struct counter_set *set, struct listed_event listed, size_t *index,
             struct error *error);

/* Opens what it can, stopped. With `at_exec`, a thread's counters start when it calls exec. */
void set_open(struct counter_set *set, const pid_t *threads, size_t thread_count, bool at_exec);
void set_start(struct counter_set *set);
void set_read(struct counter_set *set);
/* Up to the last read: from the start, or only from the read before. */
struct counter_value set_value(struct counter_set *set, size_t index, bool last_interval);
/* After this, the set can be opened again. */
void set_close(struct counter_set *set);
void set_free(struct counter_set *set);

#endif
