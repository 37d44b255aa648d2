/* Counts the PMU's memory events in every program that this thread goes on to start, and in the
 * memory controllers. A thread of ours reads them as time passes. */
#ifndef TARE_COLLECT_MEMORY_COUNTERS_H
#define TARE_COLLECT_MEMORY_COUNTERS_H

#include <pthread.h>
#include <semaphore.h>

#include "collect/memory_readings.h"
#include "counters/set.h"

struct memory_counters {
    struct memory_readings readings; /* its stall_event is NULL unless that counts here */
    const char *no_stall_event;      /* why not, and the fix */
    struct machine machine;
    struct counter_set set;
    uint64_t start_ns;
    pthread_t reader;
    bool has_reader;
    sem_t stop;
};

/* Never fails: what cannot be counted is missing from the readings. */
void memory_counters_start(struct memory_counters *counters);
/* Keeps the readings of only the first `seconds`, so that a second run is left out. */
void memory_counters_stop(struct memory_counters *counters, double seconds);
void memory_counters_free(struct memory_counters *counters);

#endif
