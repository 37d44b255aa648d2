/* Virtual counters, and the threads that add to them. Everything here needs the engine's lock. */
#ifndef TARE_ENGINE_PMU_COUNTER_H
#define TARE_ENGINE_PMU_COUNTER_H

#include "engine/core/thread.h"

/* A stopped counter of the thread's events, with one holder. NULL if there is no room. */
struct virtual_counter *counter_open(struct thread *thread, enum exact_event event,
                                     struct counter_settings settings);
/* The last holder to let go closes it. */
void counter_let_go(struct virtual_counter *counter);

/* NULL if it is closed. */
struct virtual_counter *counter_with_id(uint64_t id);
uint32_t counter_number(const struct virtual_counter *counter);

/* Brings the count up to date, which stops other threads for a moment if they add to it. */
void counter_update(const struct virtual_counter *counter);
void counter_set_running(struct virtual_counter *counter, bool running);
/* The nanoseconds for which it has run. */
uint64_t counter_time(const struct virtual_counter *counter);

/* Adds what a thread that is not in the cache has done since the last time. */
void counters_collect(struct thread *thread);

/* Leaves the thread with those of its counters that a child of this kind inherits. */
void counters_pass_on(struct thread *child, bool is_thread);

/* In a new engine, before its cache has code. */
void counters_resume_after_exec(struct thread *thread, const struct attachments *attachments);

#endif
