/* A small helper process in tare's process group, which sees what tare cannot.
 *
 * A signal does not say whether it was sent to one process or to its whole group. If the witness
 * has it too, then so has the program, and passing it on would deliver it twice.
 *
 * All but witness_start are safe in a signal handler, and do without if there is no witness. */
#ifndef TARE_COLLECT_LAUNCH_WITNESS_H
#define TARE_COLLECT_LAUNCH_WITNESS_H

#include <stdbool.h>
#include <sys/types.h>

/* Call it with all signals blocked. Returns the witness's pid, or -1. Only a wait with __WALL or
 * __WCLONE sees it as a child. */
pid_t witness_start(pid_t program);
void witness_end(void);

/* Whether the witness has received this signal since it was last asked. */
bool witness_received(int signal_number);

/* While on, the witness sends tare SIGCONT whenever it finds that the program is not stopped. */
void witness_watch_program(bool on);

#endif
