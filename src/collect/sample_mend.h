/* Private to the sampler: hides a tracer's interruptions from the program's system calls.
 *
 * The kernel restarts most calls by itself. But some, such as epoll_wait, fail with EINTR, and a
 * long read or write comes back short. The same happens when a traced thread gets a signal that it
 * ignores. So the first kind is made again, and the second is made for what is left. */
#ifndef TARE_COLLECT_SAMPLE_MEND_H
#define TARE_COLLECT_SAMPLE_MEND_H

#include <sys/uio.h>

#include "arch/traced_call.h"
#include "base/array.h"

/* Starts as {0}. While `active`, the thread must be resumed with PTRACE_SYSCALL. */
struct mend {
    bool active;
    bool entered;                /* the kernel has begun the call that we set up */
    struct traced_call original; /* with the result that the program would get now */
    struct traced_call next;     /* the call that we set up */
    unsigned buffer_argument;    /* of `next`; the length follows it */
    ARRAY(struct iovec) rest;    /* the buffers of a transfer; none after EINTR */
    size_t first;                /* that is not done */
    uint64_t deadline_ns;        /* of an epoll_wait that is being made again, or 0 */
};

/* For a stopped thread that is on its way back from `call`. Does nothing if that is unharmed. */
void mend_begin(struct mend *mend, pid_t tid, const struct traced_call *call);
/* At the exit of the call that was set up. */
void mend_exited(struct mend *mend, pid_t tid, int64_t result);
/* Lets the original call return as it stands, since a real signal has come. */
void mend_give_up(struct mend *mend, pid_t tid);
/* Whether the program would get a wrong result if the tracer left now. */
bool mend_needs_tracer(const struct mend *mend);
void mend_free(struct mend *mend);

#endif
