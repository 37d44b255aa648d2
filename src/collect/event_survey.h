/* Finds which events and metrics can be counted here, by opening them. */
#ifndef TARE_COLLECT_EVENT_SURVEY_H
#define TARE_COLLECT_EVENT_SURVEY_H

#include "counters/set.h"

/* Whatever does not apply is NULL. */
struct surveyed_event {
    const char *name, *description;
    const char *kind; /* hardware, software, uncore, usage, metric, sysfs or vendor */
    const char *encoding, *formula, *note;
    const char *missing; /* the cause and the fix, if it cannot be counted */
    text_array spellings;
};

/* Starts as {0}, but for the first three fields. */
struct event_survey {
    const struct cpu_model *model; /* to list its events without opening them, or NULL */
    text_array words;              /* each must be in an event's names or description */
    bool everything;               /* adds what does not open, and the vendor's names */
    struct machine machine;
    struct counter_set set;
    ARRAY(struct surveyed_event) events;
    size_t unlisted;          /* portable events that do not open, and were left out */
    const char *why_unlisted; /* for the first of them */
};

void survey_events(struct event_survey *survey);
void survey_free(struct event_survey *survey);

#endif
