/* Virtual time. Each process has its own, which moves one step at each read and on by each sleep.
 * Its processor time is the steps alone. */
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/times.h>

#include "engine/kernel/program_memory.h"
#include "engine/pin/sources.h"

#define STEP MICROSECOND
#define DATE_AT_START (1767225600 * SECOND) /* 2026-01-01 00:00:00 UTC */
#define UPTIME_AT_START (100000 * SECOND)
#define TICK (10 * MILLISECOND) /* the unit of times() */
#define NEVER_SECONDS (INT64_C(1) << 32)

int64_t clock_tick(const struct thread *thread)
{
    process_task(thread)->busy += STEP;
    return atomic_fetch_add(&process_task(thread)->elapsed, STEP) + STEP;
}

void clock_advance_to(const struct thread *thread, int64_t time)
{
    _Atomic int64_t *elapsed = &process_task(thread)->elapsed;

    for (int64_t now = *elapsed; now < time;)
        if (atomic_compare_exchange_weak(elapsed, &now, time))
            return;
}

int64_t clock_origin(int clock)
{
    bool is_date = clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE ||
                   clock == CLOCK_REALTIME_ALARM || clock == CLOCK_TAI;

    return is_date ? DATE_AT_START : UPTIME_AT_START;
}

int64_t clock_real(int clock)
{
    struct timespec now = {0};

    sys(clock_gettime, clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

int64_t read_time(uint64_t address, int64_t unit)
{
    struct timespec time;

    if (!address || !read_program(&time, address, sizeof time) || time.tv_sec < 0 ||
        time.tv_sec > NEVER_SECONDS || time.tv_nsec < 0 || time.tv_nsec >= SECOND / unit)
        return -1;
    return time.tv_sec * SECOND + time.tv_nsec * unit;
}

static int64_t read_clock(const struct thread *thread, int clock)
{
    int64_t elapsed;

    if (timers_are_set()) {
        engine_lock();
        timers_catch_up(thread);
        engine_unlock();
    }
    elapsed = clock_tick(thread);
    if (clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID)
        return process_task(thread)->busy;
    return clock_origin(clock) + elapsed;
}

static struct timeval timeval_of(int64_t time)
{
    return (struct timeval){time / SECOND, time % SECOND / MICROSECOND};
}

static long give(uint64_t address, const void *value, size_t size)
{
    return !address || write_program(address, value, size) ? 0 : -EFAULT;
}

static long get_time(const struct call *call)
{
    int clock = (int)call->arguments[0];
    struct timespec now;
    long refusal = clock < 0 || clock > CLOCK_BOOTTIME ? sys(clock_gettime, clock, &now) : 0;

    if (refusal || !call->arguments[1])
        return refusal ? refusal : -EFAULT;
    now = timespec_of(read_clock(call->thread, clock));
    return give(call->arguments[1], &now, sizeof now);
}

long clock_read(struct call *call)
{
    struct timeval now;
    long result;

    if (call->number == SYS_clock_gettime)
        return get_time(call);
    now = timeval_of(read_clock(call->thread, CLOCK_REALTIME));
    if (call->number == SYS_time) {
        result = give(call->arguments[0], &now.tv_sec, sizeof now.tv_sec);
        return result ? result : now.tv_sec;
    }
    result = give(call->arguments[0], &now, sizeof now);
    return result ? result
                  : give(call->arguments[1], &(struct timezone){0}, sizeof(struct timezone));
}

void clock_disguise_usage(uint64_t address, int64_t busy)
{
    const struct timeval user_and_system[2] = {timeval_of(busy)};

    give(address, user_and_system, sizeof user_and_system);
}

/* Calls that give a time among other things. */
long clock_usage(struct call *call)
{
    long result = perform_call(call);
    const uint64_t *arguments = call->arguments;
    int64_t uptime;
    int64_t busy;

    if (result < 0)
        return result;
    if (call->number == SYS_clock_getres)
        return give(arguments[1], &(struct timespec){0, 1}, sizeof(struct timespec));
    uptime = read_clock(call->thread, CLOCK_MONOTONIC);
    busy = process_task(call->thread)->busy;
    if (call->number == SYS_sysinfo)
        return give(arguments[0], &(long){uptime / SECOND}, sizeof(long));
    if (call->number == SYS_getrusage) {
        clock_disguise_usage(arguments[1], (int)arguments[0] == RUSAGE_CHILDREN ? 0 : busy);
        return 0;
    }
    give(arguments[0], &(struct tms){.tms_utime = busy / TICK}, sizeof(struct tms));
    return uptime / TICK;
}
