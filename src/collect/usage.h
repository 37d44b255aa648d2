/* What the kernel tells anyone about a process, even where perf_event_open is refused. */
#ifndef TARE_COLLECT_USAGE_H
#define TARE_COLLECT_USAGE_H

#include "collect/sample_target.h"

enum usage_item {
    USAGE_SECONDS,
    USAGE_CPU_SECONDS,
    USAGE_USER_SECONDS,
    USAGE_SYSTEM_SECONDS,
    USAGE_CONTEXT_SWITCHES,
    USAGE_PAGE_FAULTS,
    USAGE_MAX_RSS_BYTES,
    USAGE_MINOR_FAULTS,
    USAGE_MAJOR_FAULTS,
    USAGE_NONE,
};

struct usage {
    double values[USAGE_NONE];
};

const char *usage_name(enum usage_item item);
enum usage_item usage_named(const char *name);
struct figure usage_figure(const struct usage *from, const struct usage *to, enum usage_item item);

/* These two set all but the seconds, and never lower a value. */

/* For a child that has ended, with the children that it waited for; false if it still runs. */
bool usage_of_ended(struct usage *usage, pid_t child);
/* From /proc, for a running process. Context switches cost a read for each thread. */
void usage_of_running(struct usage *usage, const struct sample_target *target, bool switches);

#endif
