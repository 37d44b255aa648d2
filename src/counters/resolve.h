/* Events in every spelling that tare takes, and the counters that each one needs. */
#ifndef TARE_COUNTERS_RESOLVE_H
#define TARE_COUNTERS_RESOLVE_H

#include "base/alloc.h"
#include "base/array.h"
#include "base/error.h"
#include "counters/core/event.h"

/* An event has a part for each kind of core, or for each memory channel of each socket. */
struct event_part {
    struct event event;
    int cpu; /* to open it on, or -1 if it follows a thread */
};

struct resolved_event {
    const char *name;
    const char *note;    /* a caveat, or NULL */
    const char *missing; /* why it has no parts here, and the fix; or NULL */
    double scale;        /* from counts to the unit that its name stands for */
    ARRAY(struct event_part) parts;
};

/* Takes what event_lookup does, uncore events, PMU/TERMS/ and vendors' names. An event that exists
 * but not here is no failure: it is `missing`. Text goes in the arena; array_free the parts. */
bool event_resolve(const struct machine *machine, const char *text, struct arena *arena,
                   struct resolved_event *resolved, struct error *error);

struct listed_event {
    const char *text;
    bool joins_previous; /* the two are in one pair of braces */
    bool in_braces;
};

typedef ARRAY(struct listed_event) event_list;

/* Appends the events of a list such as "cs,{cycles,instructions}:k,cpu/event=0xc4,umask=1/". */
bool event_list_parse(event_list *list, const char *text, struct arena *arena, struct error *error);

/* Says that there is no such event, and gives the nearest names. Returns false. */
bool event_unknown(const char *text, struct error *error);

#endif
