/* Measures what the markers add to a span, by calling them back to back as a program would. */
#include <string.h>

#include "regions/names.h"
#include "regions/thread.h"

enum {
    ROUNDS = 15
};

/* One for each way of watching and of reading events. */
static struct known {
    bool claimed, ready;
    struct costs costs;
} known[2][EVENT_METHODS];

void costs_forget(void)
{
    memset(known, 0, sizeof known);
}

/* Keeps an argument in a register, as a caller's variable would be, and not worked out anew. */
#define opaque(variable) __asm__ volatile("" : "+r"(variable))

/* Each leaves, as the thread's last closed span, an empty one that ends in its marker. */
#define TRIAL(name, before, marker)                                                                \
    static __attribute__((noinline)) void name(struct tare_pass *pass, struct tare_region *region) \
    {                                                                                              \
        before;                                                                                    \
        marker;                                                                                    \
        opaque(pass);                                                                              \
        opaque(region);                                                                            \
    }

TRIAL(try_begin, tare_begin(region), tare_begin(region))
TRIAL(try_end, tare_begin(region), tare_end(region))
TRIAL(try_pass_begin, tare_begin(region), tare_pass_begin(pass, region))
TRIAL(try_pass_pause, tare_pass_begin(pass, region), tare_pass_pause(pass))
TRIAL(try_pass_resume, tare_begin(region), tare_pass_resume(pass))
TRIAL(try_pass_end, tare_pass_begin(pass, region), tare_pass_end(pass))

/* Nothing is open before a trial, so the thread's tally gains exactly that one span. */
static bool try_marker(struct thread *thread, enum marker marker)
{
    static void (*const trials[MARKERS])(struct tare_pass *, struct tare_region *) = {
        try_begin, try_end, try_pass_begin, try_pass_pause, try_pass_resume, try_pass_end};
    struct tare_pass pass;
    if (marker == MARKER_PASS_RESUME)
        try_pass_pause(&pass, &trial_region);
    thread->own = (struct tally){0};
    trials[marker](&pass, &trial_region);
    thread->open = thread->depth = 0;
    return !thread->own.of[TALLY_MULTIPLEXED];
}

/* By rank, which runs the same instructions whatever the values. */
static int64_t median(const int64_t *values)
{
    int64_t found = 0;
    for (int i = 0; i < ROUNDS; i++) {
        int rank = 0;
        for (int j = 0; j < ROUNDS; j++)
            rank += values[j] < values[i] + (j < i);
        found += (rank == ROUNDS / 2) * values[i];
    }
    return found;
}

/* Returns false if the events were off the processor, so that their costs are not to be trusted. */
static bool measure(struct thread *thread, enum marker marker, struct cost *cost)
{
    int64_t ticks[ROUNDS], events[SEGMENT_EVENTS][ROUNDS];
    int counted = 0;
    for (int round = 0; round < ROUNDS; round++) {
        counted += try_marker(thread, marker);
        ticks[round] = thread->own.of[COUNTER_TIME];
        for (size_t i = 0; i < thread->events.count; i++)
            events[i][round] = thread->own.of[COUNTER_FIRST_EVENT + i];
    }
    cost->ticks = median(ticks);
    for (size_t i = 0; i < thread->events.count; i++)
        cost->events[i] = median(events[i]);
    return counted > ROUNDS / 2;
}

void costs_find(struct thread *thread)
{
    struct known *alike = &known[thread->watch.ring != NULL][thread->events.method];
    if (shared_load(&alike->ready)) {
        thread->costs = alike->costs;
        return;
    }
    /* Other users of the counters take turns of a few milliseconds. */
    struct costs costs = {0};
    bool sound = false;
    for (int tries = 0; !sound && tries < 50; tries++) {
        sound = true;
        for (enum marker marker = 0; marker < MARKERS; marker++)
            sound &= measure(thread, marker, &costs.before[marker]);
    }
    thread->costs = costs;
    if (sound && !__atomic_exchange_n(&alike->claimed, true, __ATOMIC_RELAXED)) {
        alike->costs = costs;
        shared_store(&alike->ready, true);
    }
}
