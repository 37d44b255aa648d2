/* What every measuring command does around the program: find it, start it, stay out of its way. */
#ifndef TARE_COLLECT_LAUNCH_H
#define TARE_COLLECT_LAUNCH_H

#include <sys/types.h>

#include "base/error.h"
#include "profile/profile.h"

/* Searches PATH as a shell does. Returns a path to free, or NULL with status 126 or 127. */
char *launch_find(const char *name, struct error *error);

/* The same, but also refuses what cannot be counted exactly: a 32-bit, other-architecture,
 * set-uid or cut-off program, or one whose interpreter is missing. */
char *launch_find_countable(const char *name, struct error *error);

/* Like fork. The child has the signal mask and dispositions that tare was started with. Until
 * launch_finish, the parent outlives Ctrl-C and passes on signals that were sent to it alone. */
pid_t launch_fork(struct error *error);

/* Notes the program's wait status in the profile, and undoes launch_fork's signal set-up. */
void launch_finish(int wait_status, struct profile *profile);

#endif
