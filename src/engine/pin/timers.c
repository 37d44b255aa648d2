/* Timers fire in real time. A program that one has woken expects the clock to agree, so the next
 * read moves it to the timer's end. */
#include <sys/time.h>

#include "engine/kernel/program_memory.h"
#include "engine/pin/sources.h"

struct timer {
    long setting_call; /* 0 if this one is free */
    uint32_t id;
    uint16_t process;
    int64_t end, real_end, interval;
};

static struct timer timers[32];
static _Atomic unsigned timer_count;

bool timers_are_set(void)
{
    return timer_count;
}

static void remove_timer(struct timer *timer)
{
    *timer = timers[--timer_count];
}

void timer_forget(long setting_call, uint64_t id)
{
    if (!timer_count)
        return;
    engine_lock();
    timers_catch_up(this_thread());
    for (unsigned i = timer_count; i-- > 0;)
        if (timers[i].setting_call == setting_call && timers[i].id == (uint32_t)id &&
            timers[i].process == this_thread()->lineage.process)
            remove_timer(&timers[i]);
    engine_unlock();
}

void timers_catch_up(const struct thread *thread)
{
    int64_t real_now = timer_count ? clock_real(CLOCK_MONOTONIC) : 0;

    for (unsigned i = timer_count; i-- > 0;) {
        struct timer *timer = &timers[i];
        int64_t repeats;

        if (timer->process != thread->lineage.process || real_now < timer->real_end)
            continue;
        repeats = timer->interval > 0 ? (real_now - timer->real_end) / timer->interval : 0;
        clock_advance_to(thread, timer->end + repeats * timer->interval);
        timer->end += (repeats + 1) * timer->interval;
        timer->real_end += (repeats + 1) * timer->interval;
        if (timer->interval <= 0)
            remove_timer(timer);
    }
}

static long make_and_remember(struct call *call, struct timer timer, int64_t length)
{
    long result;

    timer.process = call->thread->lineage.process;
    timer.end = process_task(call->thread)->elapsed + length;
    timer.real_end = clock_real(CLOCK_MONOTONIC) + length;
    result = perform_call(call);
    if (result < 0)
        return result;
    timer_forget(timer.setting_call, timer.id);
    if (length <= 0)
        return result;
    note_unpinned(UNPINNED_TIMERS);
    engine_lock();
    if (timer_count < LENGTH_OF(timers))
        timers[timer_count++] = timer;
    engine_unlock();
    return result;
}

/* The call does not name the timer's clock, but a date is far larger than an uptime. */
static int64_t length_until(const struct thread *thread, int64_t time)
{
    int clock = time > clock_origin(CLOCK_REALTIME) / 2 ? CLOCK_REALTIME : CLOCK_MONOTONIC;
    int64_t length = time - clock_origin(clock) - process_task(thread)->elapsed;

    return length > 0 ? length : 1;
}

long timer_set(struct call *call)
{
    uint64_t *arguments = call->arguments;
    bool is_old = call->number == SYS_setitimer;
    uint64_t setting = arguments[is_old ? 1 : 2];
    int64_t unit = is_old ? MICROSECOND : 1;
    struct timer timer = {.setting_call = call->number, .id = (uint32_t)arguments[0]};
    struct itimerspec relative;
    int64_t length;

    if (call->number == SYS_alarm)
        return make_and_remember(call, (struct timer){SYS_setitimer, ITIMER_REAL, .end = 0},
                                 (uint32_t)arguments[0] * SECOND);
    timer.interval = read_time(setting, unit);
    length = setting ? read_time(setting + sizeof(struct timespec), unit) : 0;
    if (!is_old && (arguments[1] & TIMER_ABSTIME) && length > 0 && timer.interval >= 0) {
        length = length_until(call->thread, length);
        relative = (struct itimerspec){timespec_of(timer.interval), timespec_of(length)};
        arguments[1] = 0;
        arguments[2] = (uint64_t)&relative;
    }
    return make_and_remember(call, timer, length);
}
