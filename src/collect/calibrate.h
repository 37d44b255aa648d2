/* Tries this machine's counters and clocks on work whose size is known. */
#ifndef TARE_COLLECT_CALIBRATE_H
#define TARE_COLLECT_CALIBRATE_H

#include "base/error.h"
#include "profile/calibration.h"

/* These three cannot fail: whatever is not to be had is noted as missing. */
void calibrate_counters(struct calibration *calibration);
/* Also measures the timer's rate. */
void calibrate_clocks(struct calibration *calibration);
/* Exact counting, and the kernel's own accounts. */
void calibrate_checks(struct calibration *calibration);

/* Counts a command (argv, ending in NULL) both exactly and with the PMU. Fails if it cannot be run.
 */
bool calibrate_program(struct calibration *calibration, char *const *command, struct error *error);

#endif
