/* What a tick of a counter sets off besides. Running totals give a thread's counts at any moment,
 * which the counters give only by a walk over all of them. With --only, ticks within the chosen
 * function also go to a second bank of counters, which is the one that tare reads. */
#ifndef TARE_ENGINE_TALLY_H
#define TARE_ENGINE_TALLY_H

#include "engine/core/thread.h"
#include "wire/record.h"

struct amounts {
    int32_t of[EVENT_COUNT];
};

/* A bit for each enum exact_event that has running totals. It changes only just before a flush. */
extern unsigned tallied_events;

struct amounts amounts_of(struct run_size size, enum run_ending ending);

static inline struct amounts amounts_plus(struct amounts a, int32_t times, struct amounts b)
{
    for (unsigned event = 0; event < EVENT_COUNT; event++)
        a.of[event] += times * b.of[event];
    return a;
}

/* A new counter, each tick of which stands for these amounts. */
uint32_t counter_new(struct amounts amounts);
uint32_t busy_counter_new(struct amounts amounts);

void tick(struct thread *thread, uint32_t counter, int64_t times);

/* Adds one to a counter: with inc, which changes the flags (and, with running totals, the carry
 * flag too); through a free register, which is left holding the count; or with a spill. */
void emit_count_over_flags(uint32_t counter);
void emit_count_through(enum reg free, uint32_t counter);
void emit_count(uint32_t counter);

/* Adds r11 to a counter that stands for no amounts, through rcx. */
void emit_count_r11(uint32_t counter);

/* Exact whenever the thread is settled, or about to enter a block or a unit. */
static inline uint64_t thread_total(const struct thread *thread, enum exact_event event)
{
    uint64_t sum = 0;

#pragma GCC unroll 4
    for (unsigned lane = 0; lane < TOTAL_LANES; lane++)
        sum += thread->totals[event][lane];
    return sum;
}

#endif
