/* The ends of threads and processes, with their counts made whole first. */
#ifndef TARE_ENGINE_EXIT_H
#define TARE_ENGINE_EXIT_H

#include "engine/core/thread.h"

_Noreturn void die_of_signal(struct thread *thread, int signal);

/* Needs the engine's lock. */
bool shares_memory_with_another_process(const struct thread *thread);

#endif
