/* How fast the program's core is while the program runs. Its clock drifts, and a busy sibling
 * thread, which a virtual machine cannot see, halves its slots for a moment or for minutes. */
#ifndef TARE_COLLECT_MEMORY_PACE_H
#define TARE_COLLECT_MEMORY_PACE_H

#include <pthread.h>
#include <semaphore.h>

#include "collect/sample.h"

/* Rates, since those average over time. */
struct pace {
    uint64_t nanoseconds; /* on the monotonic clock */
    double cycles_per_second;
    double slots_per_second;   /* the most instructions that it can start */
    double fetches_per_second; /* taken branches, up to one a cycle */
};

typedef ARRAY(struct pace) pace_array;

struct pacer {
    const sample_timeline *timeline;
    pace_array *paces;
    pthread_t thread;
    sem_t finish;
    bool started;
};

/* Until pacer_stop, a thread takes a few microseconds every few milliseconds on the processor of
 * the timeline's latest sample. `paces` ends up in order of time, and not empty. */
void pacer_start(struct pacer *pacer, sample_timeline *timeline, pace_array *paces);
void pacer_stop(struct pacer *pacer);

#endif
