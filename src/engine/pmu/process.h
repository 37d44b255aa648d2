/* What fork, exec and exit do to a process's events. All this needs the engine's lock. */
#ifndef TARE_ENGINE_PMU_PROCESS_H
#define TARE_ENGINE_PMU_PROCESS_H

#include "engine/core/thread.h"

/* The child's hold is taken first, so that the parent cannot close a counter under it. */
void pmu_before_fork(void);
/* In both processes, with what the kernel returned. */
void pmu_after_fork(struct thread *thread, long result);

/* Takes the lock itself. */
struct virtual_handover pmu_before_exec(const struct thread *thread);
/* In the new engine, before its cache has code. */
void pmu_after_exec(struct thread *thread, const struct virtual_handover *handover);

void pmu_end_process(int pid);

#endif
