/* Sees a thread's context switches, migrations and page faults.
 *
 * The thread maps the ring of a page-fault event that samples every fault. The ring's head then
 * counts faults, and its page's sequence lock counts the times that the thread was scheduled in,
 * so neither takes a system call. Without a ring, getrusage gives both. */
#ifndef TARE_REGIONS_WATCH_H
#define TARE_REGIONS_WATCH_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

/* Running totals; only their differences mean anything. */
struct sighting {
    uint32_t double_switches;
    uint64_t faults;
};

struct watch {
    const volatile struct perf_event_mmap_page *ring; /* or NULL */
    struct sighting seen;
    /* As of the last switch seen. Until the next, CPU time runs with the clock. */
    uint64_t ticks, cpu_nanoseconds;
    int cpu;
};

/* What happened to the thread since the last switch seen. */
struct absence {
    uint64_t nanoseconds; /* spent off the processor */
    bool migrated;
};

/* Tries whether this kernel's ring behaves as described; no manual promises it. */
void watch_choose_method(void);
const char *watch_method_name(void);

void watch_open(struct watch *watch);
void watch_close(struct watch *watch);

struct sighting watch_ask_kernel(void);
/* To be called when a switch has been seen. */
struct absence watch_catch_up(struct watch *watch);

static inline struct sighting watch_look(const struct watch *watch)
{
    if (!watch->ring)
        return watch_ask_kernel();
    return (struct sighting){watch->ring->lock,
                             watch->ring->data_head / sizeof(struct perf_event_header)};
}

#endif
