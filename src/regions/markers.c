/* The markers. A span is what a thread does between leaving one marker and entering the next, and
 * a pass is a sum of spans. So whatever a marker does inside, however long and whichever way it
 * branches, is in no pass. What remains is the way out after the last reading and the way in before
 * the first. Those paths are the same every time, so costs.c can measure them exactly. Keep it so:
 * all markers go through the one copy of mark(), and events are read innermost. */
#include <string.h>
#include <sys/param.h>

#include "regions/alloc/allocations.h"
#include "regions/names.h"
#include "regions/process.h"
#include "regions/record.h"

/* Unlikely values, so that a pass that was never begun is noticed. */
enum pass_state {
    PASS_OVER,
    PASS_INERT = 0x7a5e1001,
    PASS_RUNNING,
    PASS_PAUSED
};

struct __attribute__((may_alias)) pass {
    enum pass_state state;
    uint32_t pid;
    uint64_t thread_serial;
    struct tare_region *region;
    struct tally tally; /* less the thread's own at the time, while it runs */
};

_Static_assert(sizeof(struct pass) <= sizeof(struct tare_pass), "a pass fits the caller's room");

static void start_span(struct thread *thread)
{
    struct watch *watch = &thread->watch;
    struct sighting now = watch_look(watch);
    /* Catching up may take a system call, and so meet another switch. */
    for (int tries = 0; tries < 2 && now.double_switches != watch->seen.double_switches; tries++) {
        watch->seen = now;
        watch_catch_up(watch);
        now = watch_look(watch);
    }
    watch->seen.faults = now.faults;
    if (thread->allocations) {
        thread->allocation_count = thread->allocations->count;
        thread->allocated_bytes = thread->allocations->bytes;
    }
    thread->ticks = clock_ticks();
    if (thread->events.count)
        events_read(&thread->events, &thread->events_then);
}

static void tally_events(struct thread *thread, const struct cost *cost)
{
    const struct event_reading *then = &thread->events_then, *now = &thread->events_now;
    int64_t *own = thread->own.of;
    for (size_t i = 0; i < thread->events.count; i++)
        own[COUNTER_FIRST_EVENT + i] +=
            (int64_t)(now->values[i] - then->values[i]) - cost->events[i];
    if (now->failed || then->failed)
        own[TALLY_UNCOUNTED]++;
    else
        own[TALLY_MULTIPLEXED] += now->off || then->off || now->time_lost != then->time_lost;
}

static void tally_switches(struct thread *thread, uint32_t switches, uint64_t span_ticks)
{
    struct absence absence = watch_catch_up(&thread->watch);
    uint64_t span = clock_nanoseconds(span_ticks);
    thread->own.of[COUNTER_SWITCHES] += switches;
    thread->own.of[COUNTER_MIGRATIONS] += absence.migrated;
    thread->own.of[TALLY_AWAY] += (int64_t)MIN(absence.nanoseconds, span);
}

static void end_span(struct thread *thread, enum marker marker)
{
    if (thread->events.count)
        events_read(&thread->events, &thread->events_now);
    uint64_t ticks = clock_ticks() - thread->ticks;
    struct sighting now = watch_look(&thread->watch), then = thread->watch.seen;
    thread->watch.seen = now;

    int64_t *own = thread->own.of;
    own[COUNTER_TIME] += (int64_t)ticks - thread->costs.before[marker].ticks;
    own[COUNTER_FAULTS] += (int64_t)(now.faults - then.faults);
    if (now.double_switches != then.double_switches)
        tally_switches(thread, (now.double_switches - then.double_switches) / 2, ticks);
    if (thread->allocations) {
        own[COUNTER_ALLOCATIONS] +=
            (int64_t)(thread->allocations->count - thread->allocation_count);
        own[COUNTER_ALLOCATED_BYTES] +=
            (int64_t)(thread->allocations->bytes - thread->allocated_bytes);
    }
    if (thread->events.count)
        tally_events(thread, &thread->costs.before[marker]);
    else
        own[TALLY_UNCOUNTED]++;
}

static bool is_measured(const struct tare_region *region)
{
    if (!region)
        count_problem(PROBLEM_NULL_REGION);
    return region && region != &inert_region;
}

static void remove_frame(struct thread *thread, uint32_t index)
{
    thread->open--;
    if (index != --thread->depth)
        memmove(&thread->frames[index], &thread->frames[index + 1],
                (thread->depth - index) * sizeof(struct frame));
}

/* The stack is full of recursion, or of begins whose ends were skipped. Giving up a repeated frame
 * keeps the regions around the first, and keeps the second from ending all measurement. */
static void give_up_frame(struct thread *thread)
{
    uint32_t index = 1;
    while (index < thread->depth &&
           thread->frames[index].region != thread->frames[index - 1].region)
        index++;
    remove_frame(thread, index < thread->depth ? index : 0);
    thread->given_up++;
    count_problem(PROBLEM_TOO_DEEP);
}

static void begin(struct thread *thread, struct tare_region *region)
{
    if (!is_measured(region))
        return;
    if (thread->depth == TARE_MAX_DEPTH)
        give_up_frame(thread);
    struct frame *frame = &thread->frames[thread->depth++];
    frame->region = region;
    frame->at_begin = thread->own;
    thread->open++;
}

static void end(struct thread *thread, struct tare_region *region)
{
    if (!is_measured(region))
        return;
    uint32_t above = thread->depth;
    while (above && thread->frames[above - 1].region != region)
        above--;
    if (above) {
        record_pass(thread, region, &thread->own, &thread->frames[above - 1].at_begin);
        remove_frame(thread, above - 1);
    } else if (thread->given_up) {
        thread->given_up--;
    } else {
        count_problem(PROBLEM_UNMATCHED_END);
    }
}

static void run_pass(struct thread *thread, struct pass *pass)
{
    for (size_t i = 0; i < TALLY_SIZE; i++)
        pass->tally.of[i] -= thread->own.of[i];
    pass->state = PASS_RUNNING;
    pass->thread_serial = thread->serial;
    thread->open++;
}

static void pause_pass(struct thread *thread, struct pass *pass)
{
    for (size_t i = 0; i < TALLY_SIZE; i++)
        pass->tally.of[i] += thread->own.of[i];
    pass->state = PASS_PAUSED;
    thread->open--;
}

static void begin_pass(struct thread *thread, struct pass *pass, struct tare_region *region)
{
    *pass = (struct pass){PASS_INERT, process_segment(NULL)->pid, .region = region};
    if (is_measured(region))
        run_pass(thread, pass);
}

static void continue_pass(struct thread *thread, struct pass *pass, enum marker marker)
{
    bool ours = pass->pid == process_segment(NULL)->pid;
    bool paused = ours && pass->state == PASS_PAUSED;
    bool running_here = ours && pass->state == PASS_RUNNING &&
                        pass->thread_serial == thread->serial && thread->open > thread->depth;
    if (!(marker == MARKER_PASS_END      ? paused || running_here
          : marker == MARKER_PASS_RESUME ? paused
                                         : running_here)) {
        count_problem(PROBLEM_PASS_OUT_OF_ORDER);
        return;
    }
    if (running_here)
        pause_pass(thread, pass);
    if (marker == MARKER_PASS_RESUME)
        run_pass(thread, pass);
    if (marker == MARKER_PASS_END) {
        static const struct tally nothing;
        pass->state = PASS_OVER;
        record_pass(thread, pass->region, &pass->tally, &nothing);
    }
}

#ifdef __clang__
#define ONE_COPY __attribute__((noinline))
#else
#define ONE_COPY __attribute__((noipa))
#endif

static ONE_COPY void mark(void *subject, struct tare_region *region, enum marker marker)
{
    struct thread *thread = self.thread;
    if (__builtin_expect(!thread || !thread->serial || self.busy, 0) && !(thread = thread_attach()))
        return;
    self.busy = true;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (thread->open)
        end_span(thread, marker);

    struct pass *pass = subject;
    if (marker == MARKER_BEGIN)
        begin(thread, subject);
    else if (marker == MARKER_END)
        end(thread, subject);
    else if (!pass)
        count_problem(PROBLEM_PASS_OUT_OF_ORDER);
    else if (marker == MARKER_PASS_BEGIN)
        begin_pass(thread, pass, region);
    else if (pass->state != PASS_INERT)
        continue_pass(thread, pass, marker);

    if (thread->open)
        start_span(thread);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    self.busy = false;
}

void tare_begin(struct tare_region *region)
{
    mark(region, NULL, MARKER_BEGIN);
}

void tare_end(struct tare_region *region)
{
    mark(region, NULL, MARKER_END);
}

void tare_pass_begin(struct tare_pass *pass, struct tare_region *region)
{
    mark(pass, region, MARKER_PASS_BEGIN);
}

void tare_pass_pause(struct tare_pass *pass)
{
    mark(pass, NULL, MARKER_PASS_PAUSE);
}

void tare_pass_resume(struct tare_pass *pass)
{
    mark(pass, NULL, MARKER_PASS_RESUME);
}

void tare_pass_end(struct tare_pass *pass)
{
    mark(pass, NULL, MARKER_PASS_END);
}
