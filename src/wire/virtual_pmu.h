/* The virtual PMU: perf_event counters that the engine answers from its own exact counts. They live
 * in the ledger, since the children that inherit one may be other processes. */
#ifndef TARE_WIRE_VIRTUAL_PMU_H
#define TARE_WIRE_VIRTUAL_PMU_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define VIRTUAL_COUNTERS 8192U
#define COUNTERS_PER_THREAD 32U
#define VIRTUAL_CODES 16U

/* The kernel numbers its events from 1, so an id with this top tells a program that one is ours. */
#define VIRTUAL_ID_TAG UINT64_C(0x7a7e)
#define VIRTUAL_ID_SHIFT 48

static inline bool is_virtual_event_id(uint64_t id)
{
    return id >> VIRTUAL_ID_SHIFT == VIRTUAL_ID_TAG;
}

/* What the translator knows exactly. */
enum exact_event {
    EVENT_INSTRUCTIONS,
    EVENT_BRANCHES,
    EVENT_CONDITIONAL_BRANCHES,
    EVENT_LOADS,
    EVENT_STORES,
    EVENT_COUNT
};

/* A perf_event_attr's type and config that mean one of those on this processor. */
struct virtual_code {
    uint64_t config;
    uint32_t type;
    enum exact_event event;
};

/* What perf_event_open asked for, as far as it must outlast an exec. */
struct counter_settings {
    uint64_t read_format;
    uint64_t leader_id; /* 0 if it leads */
    int opener;
    bool inherited_by_threads, inherited_by_processes, starts_on_exec, ends_on_exec;
};

struct virtual_counter {
    _Atomic uint64_t id; /* 0 while it is free */
    _Atomic uint64_t count;
    _Atomic uint32_t holders;      /* processes that have a descriptor or a mapping of it */
    _Atomic uint32_t period;       /* a new one begins whenever it is started or stopped */
    _Atomic bool enabled, running; /* it runs while it and its leader are enabled */
    uint8_t event;
    int tid;
    uint64_t time, running_since;
    struct counter_settings settings;
};

/* One that a thread adds to. */
struct attachment {
    uint64_t id;
    uint32_t started_in; /* the period in which an exec started it for this thread alone, or 0 */
    bool past_exec;
};

struct attachments {
    uint32_t count;
    struct attachment items[COUNTERS_PER_THREAD];
};

/* What an exec passes to the next engine. */
struct virtual_handover {
    struct attachments attachments;
    uint64_t held_count;
    uint16_t held[2 * COUNTERS_PER_THREAD]; /* the numbers of the counters that it must let go */
};

struct virtual_pmu {
    uint32_t code_count; /* 0 if it is turned off */
    struct virtual_code codes[VIRTUAL_CODES];
    _Atomic uint64_t ids_used;
    struct virtual_counter counters[VIRTUAL_COUNTERS];
};

#endif
