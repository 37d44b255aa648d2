/* What a process shares among its threads. A forked child starts afresh, and keeps only the
 * settings and the regions' names. */
#ifndef TARE_REGIONS_PROCESS_H
#define TARE_REGIONS_PROCESS_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

#include "wire/region_segment.h"

extern struct settings {
    bool settled;
    bool disabled, perf_event;
    char events[1024];
    char output[PATH_MAX];
    char directory[PATH_MAX]; /* where a relative output goes */
    pid_t first_pid;          /* of the process that loaded the library */
} settings;

/* Reads the environment, the first time. */
void settings_settle(void);

/* Starts what has not been started. Returns false if there is to be no measuring. */
bool process_start(void);

/* These two need a started process. */
struct segment *process_segment(size_t *size);
void count_problem(enum region_problem problem);
/* Counts a failed system call, if it failed for want of a descriptor. */
void count_shortage(int error);

#endif
