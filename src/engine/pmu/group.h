/* Groups of events, which start, stop and are read together. All this needs the engine's lock. */
#ifndef TARE_ENGINE_PMU_GROUP_H
#define TARE_ENGINE_PMU_GROUP_H

#include "engine/pmu/event.h"

#define MOST_WORDS 512U

/* What a call hands to the program. */
struct answer {
    uint64_t words[MOST_WORDS];
    unsigned count;
};

/* Makes it the next member after `previous`. */
void group_insert(struct perf_event *previous, struct perf_event *event);
/* If it is the leader, each member is left to lead itself. */
void group_leave(struct perf_event *event);
bool group_has_virtual_event(const struct perf_event *event);

bool event_is_enabled(const struct perf_event *event);

/* Starts or stops the group's events, to match what is enabled. */
void group_schedule(struct perf_event *leader);

/* Enables, disables or resets an event, or all of its group. */
void group_control(struct perf_event *event, uint32_t request, bool whole_group);

/* In the event's read_format. */
void group_read(const struct perf_event *event, struct answer *answer);

#endif
