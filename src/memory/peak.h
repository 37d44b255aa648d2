/* Measures what this machine's memory can do, and remembers it for later commands. */
#ifndef TARE_MEMORY_PEAK_H
#define TARE_MEMORY_PEAK_H

#include "base/error.h"
#include "profile/profile.h"

/* Fills in profile->peak, with warnings, and saves it for this machine. A quick measurement takes
 * a second or two: it has fewer passes, and only one thread and all. */
bool peak_measure(struct profile *profile, bool quick, struct error *error);

/* Fills in profile->peak with what was saved. False if there is nothing whole for this machine. */
bool peak_recall(struct profile *profile);

#endif
