/* Private to calibration: runs known work on one processor, and notes what befell it. */
#ifndef TARE_COLLECT_CALIBRATE_WORK_H
#define TARE_COLLECT_CALIBRATE_WORK_H

#include <sched.h>

#include "arch/known.h"
#include "profile/calibration.h"

/* While open, it keeps the caller on one processor, whose interrupts are then the caller's. */
struct workbench {
    cpu_set_t allowed;
    int cpu; /* -1 if the caller cannot be kept there */
    double iterations_per_second;
};

void workbench_open(struct workbench *bench);
void workbench_close(const struct workbench *bench);

/* Since boot; NaN if /proc/interrupts does not say. */
struct interrupts {
    double all, timer;
};

struct interrupts workbench_interrupts(const struct workbench *bench);

/* Loops for about that long, then stores to fresh pages, with the event on. Fills in the trial's
 * seconds, faults and interrupts. Its counts are 0 if there was no memory. */
struct known_counts workbench_run(const struct workbench *bench, int event_fd, double seconds,
                                  size_t pages, struct trial *trial);

#endif
