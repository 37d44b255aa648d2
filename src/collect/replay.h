/* The standard streams of repeated runs. Each run gets the same kind of stream as the first, since
 * a program does different work for a terminal, a pipe and a file. */
#ifndef TARE_COLLECT_REPLAY_H
#define TARE_COLLECT_REPLAY_H

#include <stdbool.h>

struct replay *replay_new(void);
/* Hands the streams to launch_fork. On failure, errno says why. */
bool replay_start_run(struct replay *replay, bool show_output);
void replay_end_run(struct replay *replay);
void replay_free(struct replay *replay);

#endif
