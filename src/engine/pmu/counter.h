/* Virtual counters, and the threads that add to them. Everything here needs the engine's lock. */
#ifndef TARE_ENGINE_PMU_COUNTER_H
#define TARE_ENGINE_PMU_COUNTER_H

#include "engine/core/thread.h"

/* A stopped counter of the thread's events. NULL if there is no room for another. */
struct virtual_counter *counter_open(struct thread *thread, enum exact_event event);
void counter_close(struct virtual_counter *counter);

uint32_t counter_number(const struct virtual_counter *counter);

/* Brings the count up to date, which stops other threads for a moment if they add to it. */
void counter_update(const struct virtual_counter *counter);

/* Adds what a thread that is not in the cache has done since the last time. */
void counters_collect(struct thread *thread);

/* Leaves the thread with those of its counters that a child of this kind inherits. */
void counters_pass_on(struct thread *child, bool is_thread);

/* In a new engine, before its cache has code. */
void counters_resume_after_exec(struct thread *thread, const struct attachments *attachments);

#endif
