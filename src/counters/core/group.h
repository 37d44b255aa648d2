/* Counters that the kernel runs together or not at all. Failures are -errno: see obstacle.h. */
#ifndef TARE_COUNTERS_CORE_GROUP_H
#define TARE_COUNTERS_CORE_GROUP_H

#include <sys/types.h>

#include "counters/core/event.h"
#include "counters/core/reading.h"

enum {
    GROUP_MOST_EVENTS = 16
};

enum group_flag {
    GROUP_STOPPED = 1,    /* until group_enable */
    GROUP_FROM_EXEC = 2,  /* stopped until the thread calls exec */
    GROUP_INHERIT = 4,    /* adds the threads and children that it starts; cannot be mapped */
    GROUP_PINNED = 8,     /* never shares its counters, and fails to read if it loses them */
    GROUP_USER_READS = 16 /* for page.h */
};

/* Starts as GROUP_OF_THREAD or GROUP_OF_CPU. */
struct group {
    pid_t thread; /* 0 for the caller */
    int cpu;
    unsigned flags;
    size_t count;
    int fds[GROUP_MOST_EVENTS]; /* close-on-exec */
};

#define GROUP_OF_THREAD(id, with) ((struct group){.thread = (id), .cpu = -1, .flags = (with)})
#define GROUP_OF_CPU(id, with) ((struct group){.thread = -1, .cpu = (id), .flags = (with)})

/* perf_event_open itself. Returns a close-on-exec descriptor, or -errno. */
int counter_open(const struct perf_event_attr *attr, pid_t thread, int cpu, int leader_fd);
/* Whether the caller could count an event: 0, or -errno. */
int counter_probe(const struct event *event);

/* A failure leaves the group as it was. -EINVAL after the first event usually means that it is
 * full. Even a group that opens may never run: check its readings. */
int group_add(struct group *group, const struct event *event);
int group_enable(const struct group *group);
int group_disable(const struct group *group);
/* One system call gives a reading for each event. -ENODATA if pinned and it lost its counters. */
int group_read(const struct group *group, struct reading *readings);
void group_close(struct group *group);

#endif
