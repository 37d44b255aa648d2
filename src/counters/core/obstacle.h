/* Why an event cannot be counted, and what fixes it. A cause is named only if it was checked. */
#ifndef TARE_COUNTERS_CORE_OBSTACLE_H
#define TARE_COUNTERS_CORE_OBSTACLE_H

#include "counters/core/group.h"

enum {
    PARANOID_UNKNOWN = -100
};

/* What decides who may count. */
struct permissions {
    int paranoid;
    bool perfmon, sys_admin; /* our capabilities, in the host's user namespace */
    bool seccomp;            /* a filter is in force */
    bool nmi_watchdog;
    int basic_error; /* the errno for the least demanding event there is, or 0 */
};

void permissions_read(struct permissions *permissions, const char *root);

enum obstacle_kind {
    OBSTACLE_NO_PMU,
    OBSTACLE_NO_PERF_EVENTS,
    OBSTACLE_SECCOMP,
    OBSTACLE_PARANOID,
    OBSTACLE_OTHER_USER,
    OBSTACLE_NO_SUCH_EVENT,
    OBSTACLE_NEVER_RAN,
    OBSTACLE_LIMIT,
    OBSTACLE_OTHER,
};

struct obstacle {
    enum obstacle_kind kind;
    char cause[192], fix[192];
};

/* For a failure of event_lookup, group_add or group_read, of either sign; ENODATA also stands for
 * a reading that never ran. `group` is the one that was tried, or NULL for the caller's own. */
struct obstacle obstacle_find(const struct machine *machine, const struct permissions *permissions,
                              const struct event *event, const struct group *group, int error);

/* The same for the caller's own thread, as "cause; fix". Returns `text`. */
char *obstacle_text(char *text, size_t size, const struct machine *machine,
                    const struct event *event, int error);

#endif
