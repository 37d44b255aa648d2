#include "collect/memory_counters.h"

#include <errno.h>
#include <signal.h>

#include "base/clock.h"

enum {
    FIRST_PERIOD_NS = 5000000,
    MOST_SNAPSHOTS = 1024,
    TRIAL_BYTES = 4 << 20,
};

/* Some hypervisors and emulators offer events that open and then stay at 0. */
static int try_stall_event(const struct event *event)
{
    struct group group = GROUP_OF_THREAD(0, 0);
    struct reading reading = {0};
    int result = group_add(&group, event);
    if (result == 0) {
        volatile char *memory = xmalloc(TRIAL_BYTES);
        for (size_t at = 0; at < TRIAL_BYTES; at += 64)
            memory[at] = 1;
        for (size_t at = 0; at < TRIAL_BYTES; at += 64)
            at += (size_t)(memory[at] - 1);
        free((char *)memory);
        result = group_read(&group, &reading);
    }
    group_close(&group);
    return result ? result : reading.count || reading_never_ran(reading) ? 0 : -ENOMSG;
}

static const char *why_no_stall_event(struct memory_counters *counters)
{
    struct memory_readings *readings = &counters->readings;
    if (counters->machine.has_pmu && !readings->stall_event)
        return "this processor has no event for stalls on memory";
    struct event event;
    int cause = event_lookup(&counters->machine, 0,
                             counters->machine.has_pmu ? readings->stall_event : "cycles", &event);
    if (!cause)
        cause = counters->machine.has_pmu ? try_stall_event(&event) : -ENOENT;
    if (cause == -ENOMSG)
        return "this machine's stall events count nothing";
    char text[512];
    return cause ? arena_strdup(&readings->arena,
                                obstacle_text(text, sizeof text, &counters->machine, &event, cause))
                 : NULL;
}

static void take_snapshot(struct memory_counters *counters)
{
    struct memory_readings *readings = &counters->readings;
    struct memory_snapshot snapshot = {.seconds = (double)(monotonic_ns() - counters->start_ns) /
                                                  NS_PER_SECOND};
    set_read(&counters->set);
    for (size_t i = 0; i < readings->events.count; i++) {
        struct counter_value value = set_value(&counters->set, i, false);
        snapshot.counts[i] = (double)value.count;
        readings->missing[i] = value.missing;
    }
    array_push(&readings->snapshots, snapshot);
}

static bool told_to_stop(struct memory_counters *counters, uint64_t wait_ns)
{
    uint64_t until = clock_ns(CLOCK_REALTIME) + wait_ns;
    struct timespec deadline = {(time_t)(until / NS_PER_SECOND), (long)(until % NS_PER_SECOND)};
    return sem_timedwait(&counters->stop, &deadline) == 0;
}

/* Ever less often, so that a long run takes no more memory. */
static void *keep_reading(void *context)
{
    struct memory_counters *counters = context;
    __auto_type snapshots = &counters->readings.snapshots;
    for (uint64_t period = FIRST_PERIOD_NS; !told_to_stop(counters, period);) {
        take_snapshot(counters);
        if (snapshots->count < MOST_SNAPSHOTS)
            continue;
        snapshots->count /= 2;
        for (size_t i = 1; i < snapshots->count; i++)
            snapshots->items[i] = snapshots->items[2 * i];
        period *= 2;
    }
    return NULL;
}

/* Signals are for the thread that waits for the program. */
static void start_reader(struct memory_counters *counters)
{
    sigset_t all, before;
    sigfillset(&all);
    sem_init(&counters->stop, 0, 0);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    counters->has_reader = pthread_create(&counters->reader, NULL, keep_reading, counters) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void open_events(struct memory_counters *counters)
{
    array_each (name, &counters->readings.events) {
        size_t index;
        if (!set_add(&counters->set, (struct listed_event){.text = *name}, &index,
                     &(struct error){0}))
            return;
    }
    set_open(&counters->set, &(pid_t){0}, 1, true);
}

void memory_counters_start(struct memory_counters *counters)
{
    *counters = (struct memory_counters){.set.machine = &counters->machine};
    machine_detect(&counters->machine);
    if (counters->machine.has_pmu)
        memory_readings_plan(&counters->readings, counters->machine.pmus[0].model);
    counters->no_stall_event = why_no_stall_event(counters);
    if (counters->no_stall_event)
        counters->readings.stall_event = NULL;
    open_events(counters);
    if (!counters->set.groups.count)
        return;
    counters->start_ns = monotonic_ns();
    set_start(&counters->set);
    start_reader(counters);
}

void memory_counters_stop(struct memory_counters *counters, double seconds)
{
    if (counters->has_reader) {
        sem_post(&counters->stop);
        pthread_join(counters->reader, NULL);
        sem_destroy(&counters->stop);
    }
    if (!counters->set.groups.count)
        return;
    take_snapshot(counters);
    set_close(&counters->set);
    __auto_type snapshots = &counters->readings.snapshots;
    while (snapshots->count > 1 && array_last(snapshots)->seconds > seconds)
        snapshots->count--;
}

void memory_counters_free(struct memory_counters *counters)
{
    set_free(&counters->set);
    memory_readings_free(&counters->readings);
}
