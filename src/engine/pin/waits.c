/* Sleeps and timeouts under the virtual clock. They last as long as they should in real time, and
 * one that runs out moves the clock to exactly its end. */
#include <linux/futex.h>

#include "engine/pin/sources.h"

#define RELATIVE INT32_MIN
#define CALL_FUTEX_WAITV 449
#define FUTEX_OPERATION_LOCK_PI2 13

/* A wait that ends early does not move the clock, since its length is chance. But a program that
 * is always woken must still reach its deadlines, so this much of such waiting does. */
#define LONGEST_UNCOUNTED_WAIT SECOND

struct timeout {
    int argument;
    int64_t unit; /* 1 for a timespec, MICROSECOND for a timeval, MILLISECOND for an int; or 0 */
    long result;  /* when it runs out */
    int clock;    /* of an absolute time, or RELATIVE */
};

static struct timeout futex_timeout(uint64_t operation)
{
    int clock = operation & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC;

    switch ((int)operation & FUTEX_CMD_MASK) {
    case FUTEX_WAIT:
        return (struct timeout){3, 1, -ETIMEDOUT, RELATIVE};
    case FUTEX_LOCK_PI:
        return (struct timeout){3, 1, -ETIMEDOUT, CLOCK_REALTIME};
    case FUTEX_WAIT_BITSET:
    case FUTEX_WAIT_REQUEUE_PI:
    case FUTEX_OPERATION_LOCK_PI2:
        return (struct timeout){3, 1, -ETIMEDOUT, clock};
    default:
        return (struct timeout){0};
    }
}

static struct timeout timeout_of(const struct call *call)
{
    const uint64_t *arguments = call->arguments;

    switch (call->number) {
    case SYS_nanosleep:
        return (struct timeout){0, 1, 0, RELATIVE};
    case SYS_clock_nanosleep:
        return (struct timeout){2, 1, 0,
                                arguments[1] & TIMER_ABSTIME ? (int)arguments[0] : RELATIVE};
    case SYS_select:
        return (struct timeout){4, MICROSECOND, 0, RELATIVE};
    case SYS_pselect6:
        return (struct timeout){4, 1, 0, RELATIVE};
    case SYS_poll:
        return (struct timeout){2, MILLISECOND, 0, RELATIVE};
    case SYS_ppoll:
        return (struct timeout){2, 1, 0, RELATIVE};
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
        return (struct timeout){3, MILLISECOND, 0, RELATIVE};
    case SYS_epoll_pwait2:
        return (struct timeout){3, 1, 0, RELATIVE};
    case SYS_rt_sigtimedwait:
        return (struct timeout){2, 1, -EAGAIN, RELATIVE};
    case SYS_semtimedop:
        return (struct timeout){3, 1, -EAGAIN, RELATIVE};
    case SYS_mq_timedsend:
    case SYS_mq_timedreceive:
        return (struct timeout){4, 1, -ETIMEDOUT, CLOCK_REALTIME};
    case CALL_FUTEX_WAITV:
        return (struct timeout){3, 1, -ETIMEDOUT, (int)arguments[4]};
    case SYS_futex:
        return futex_timeout(arguments[1]);
    default:
        return (struct timeout){0};
    }
}

static void count_early_end(struct thread *thread, long result, int64_t start, int64_t waited)
{
    thread->uncounted_wait += waited;
    if (result != -EINTR && thread->uncounted_wait < LONGEST_UNCOUNTED_WAIT)
        return;
    note_unpinned(UNPINNED_TIMERS);
    clock_advance_to(thread, start + thread->uncounted_wait);
    thread->uncounted_wait = 0;
}

long wait_in_virtual_time(struct call *call)
{
    struct timeout timeout = timeout_of(call);
    uint64_t *argument = &call->arguments[timeout.argument];
    int64_t start = process_task(call->thread)->elapsed;
    int64_t length = -1;
    int64_t real_start;
    struct timespec real_end;
    long result;

    if (timeout.unit == MILLISECOND)
        length = (int)*argument * MILLISECOND;
    else if (timeout.unit)
        length = read_time(*argument, timeout.unit);
    if (length <= 0)
        return perform_call(call);
    if (timeout.clock != RELATIVE) {
        length -= clock_origin(timeout.clock) + start;
        real_end = timespec_of(length > 0 ? clock_real(timeout.clock) + length : 0);
        *argument = (uint64_t)&real_end;
    }
    real_start = clock_real(CLOCK_MONOTONIC);
    result = perform_call(call);
    if (result == timeout.result) {
        clock_advance_to(call->thread, start + length);
        call->thread->uncounted_wait = 0;
    } else {
        count_early_end(call->thread, result, start, clock_real(CLOCK_MONOTONIC) - real_start);
    }
    return result;
}
