/* What every measuring command does around the program: find it, start it, stay out of its way. */
#ifndef TARE_COLLECT_LAUNCH_H
#define TARE_COLLECT_LAUNCH_H

#include <sys/types.h>

#include "base/error.h"
#include "profile/profile.h"

/* tare's exit status when the program has none. */
enum {
    LAUNCH_OWN_FAILURE = 125,
    LAUNCH_NOT_EXECUTABLE = 126,
    LAUNCH_NOT_FOUND = 127,
};

/* Searches PATH as a shell does. Returns a path to free, or NULL with status 126 or 127. */
char *launch_find(const char *name, struct error *error);

/* The same, but also refuses what cannot be counted exactly: a 32-bit, other-architecture,
 * set-uid or cut-off program, or one whose interpreter is missing. */
char *launch_find_countable(const char *name, struct error *error);

/* The path, to free, of one of tare's own programs in libexec/tare. */
char *launch_own_program(const char *name);

/* Like fork. The child has the signal mask and dispositions that tare was started with. Until
 * launch_finish, the parent outlives Ctrl-C, passes on signals that were sent to it alone, and
 * stops when the child does. Its handlers, one for SIGCHLD among them, can cause EINTR. */
pid_t launch_fork(struct error *error);

/* Three descriptors, each -1 to leave it alone, that launch_fork's child takes as its standard
 * streams; or NULL. The array is not copied. */
void launch_set_streams(const int *fds);

/* Stops tare as the program has stopped, so that the shell sees it. Only for a tracer that blocks
 * SIGCHLD; otherwise it happens by itself. */
void launch_mirror_stop(int signal_number);

/* Notes the program's wait status in the profile, and undoes launch_fork's signal set-up. */
void launch_finish(int wait_status, struct profile *profile);

#endif
