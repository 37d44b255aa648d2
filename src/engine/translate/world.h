/* What concerns all threads at once. Everything here needs the engine's lock. */
#ifndef TARE_ENGINE_WORLD_H
#define TARE_ENGINE_WORLD_H

#include "engine/core/thread.h"

/* Brings a thread out of the cache. It is one that the engine always keeps unblocked. */
#define KICK_SIGNAL SIGFPE

void thread_kick(struct thread *thread);
bool is_kick(const siginfo_t *info);

/* Turns the way a thread left the cache into its pc, and corrects its counts. */
void thread_settle(struct thread *thread);

/* Afterwards, and until the lock is let go, no thread is in the cache and all counts are exact. */
void world_stop(void);

/* Starts an empty cache and a new record. No thread may be in the cache. */
void world_begin(void);

/* Gives a new thread its counters. */
void world_join(struct thread *thread);

void world_flush(void);

#endif
