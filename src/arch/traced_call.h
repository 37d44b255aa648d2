/* The system call that a traced thread is in, whatever the processor. */
#ifndef TARE_ARCH_TRACED_CALL_H
#define TARE_ARCH_TRACED_CALL_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct traced_call {
    uint64_t number, arguments[6];
    int64_t result;
    uint64_t return_address;
};

/* Whether registers have lost a call's number or arguments by its end, so that a tracer must stop
 * at every call to know them. */
extern const bool traced_calls_need_stops;

/* For a stopped thread: sets *address to where it will go on, or to 0 if it is gone. Returns
 * whether it is on its way back from a call. If traced_calls_need_stops, `call` must come in as the
 * thread's last one. */
bool traced_call_get(pid_t tid, struct traced_call *call, uint64_t *address);

/* Whether a stopped thread will run an instruction again, as after a page fault. False where the
 * processor does not show it. */
bool traced_thread_retries(pid_t tid);

/* Has a stopped thread make the call, or come back from it with its result. */
void traced_call_make(pid_t tid, const struct traced_call *call);
void traced_call_return(pid_t tid, const struct traced_call *call);

#endif
