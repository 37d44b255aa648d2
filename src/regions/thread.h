/* A thread's own state. Its slot, with the cells that it filled, goes to a later thread when it
 * ends: so totals never fall, and memory follows the number of threads alive at once. */
#ifndef TARE_REGIONS_THREAD_H
#define TARE_REGIONS_THREAD_H

#include "regions/clock.h"
#include "regions/events.h"
#include "regions/watch.h"
#include "tare.h"

#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

enum marker {
    MARKER_BEGIN,
    MARKER_END,
    MARKER_PASS_BEGIN,
    MARKER_PASS_PAUSE,
    MARKER_PASS_RESUME,
    MARKER_PASS_END,
    MARKERS
};

/* A tally has a place for each enum region_counter, and two more. Until a pass is recorded, its
 * time is in ticks, and the place of CPU time holds the nanoseconds spent off the processor. */
enum {
    TALLY_AWAY = COUNTER_CPU_TIME,
    TALLY_MULTIPLEXED = REGION_COUNTERS,
    TALLY_UNCOUNTED, /* spans on a thread that has no events */
    TALLY_SIZE
};

/* Signed: with the markers' usual cost taken off, a short span can come out below zero. */
struct tally {
    int64_t of[TALLY_SIZE];
};

/* What a span that holds nothing reads, by the marker that closes it. */
struct costs {
    struct cost {
        int64_t ticks, events[SEGMENT_EVENTS];
    } before[MARKERS];
};

struct frame {
    struct tare_region *region;
    struct tally at_begin;
};

struct thread {
    uint64_t serial;   /* not 0 once it is ready; unique among this process's threads */
    uint32_t open;     /* frames, and passes that are running */
    uint32_t depth;    /* frames */
    uint64_t given_up; /* frames dropped for want of room, whose ends are still to come */

    /* Readings at the start of the present span. */
    uint64_t ticks;
    struct watch watch;
    struct thread_events events;
    struct event_reading events_then, events_now;
    const volatile struct allocations *allocations;
    uint64_t allocation_count, allocated_bytes;

    struct tally own; /* the sum of all spans: the program's work, without the markers' */
    struct costs costs;

    /* The last pass. */
    const struct tare_region *last_region;
    uint64_t last_disturbances, last_event_count, last[REGION_COUNTERS];

    struct frame frames[TARE_MAX_DEPTH];

    /* The rest outlives the thread. */
    size_t slot;
    struct cell *cells[SEGMENT_REGIONS];
};

extern THREAD_LOCAL struct self {
    struct thread *thread;
    volatile bool busy; /* in a marker, which a signal handler must then leave alone */
    bool refused;
} self;

/* Gives the calling thread its state, or returns NULL if it is to measure nothing. */
struct thread *thread_attach(void);

bool thread_is_in_region(void);
void thread_count_unfinished(void);

bool threads_start(void);
void threads_forget(void);
void threads_stop(void);

/* Fills in thread->costs, by running markers unless a thread like it has. */
void costs_find(struct thread *thread);
void costs_forget(void);

#endif
