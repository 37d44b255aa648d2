/* What tare asks the engines of a run to hold still, and what they share to do it. */
#ifndef TARE_WIRE_PIN_H
#define TARE_WIRE_PIN_H

#include <stdatomic.h>
#include <stdint.h>

enum pin {
    PIN_RANDOM = 1,
    PIN_LAYOUT = 2,
    PIN_CLOCK = 4,
    PIN_ENVIRONMENT = 8,
    PIN_PID = 16,
    PIN_PROCESSOR = 32,
};

/* What a program used that can still change its count. */
enum unpinned {
    UNPINNED_THREADS = 1,
    UNPINNED_RANDOM = 2,
    UNPINNED_LAYOUT = 4,
    UNPINNED_CLOCK = 8,
    UNPINNED_PID = 16,
    UNPINNED_TIMERS = 32,
    UNPINNED_STREAMS = 64,
    UNPINNED_CHILDREN = 128,
};

#define PIN_TASKS 65536U
#define PIN_KERNEL_IDS (4U << 20) /* the largest pid_max */
#define PIN_LEAVES 96U
#define PIN_ANY_SUBLEAF UINT32_MAX

enum {
    TASK_OF_TARE = 1,
    TASK_OF_PROGRAM
};

/* A thread's place in the family tree. It follows from what its ancestors did, each in its own
 * order, and so never from scheduling. It crosses exec. */
struct lineage {
    uint64_t key;   /* of its random stream */
    uint64_t draws; /* from that stream */
    uint32_t children;
    uint16_t task, process; /* in pin_ledger.tasks: its own, and its main thread's */
};

/* A thread. The times are virtual nanoseconds, and only a main thread's are used. */
struct pin_task {
    _Atomic int32_t id; /* the kernel's; 0 if the task is free, and -1 while it starts */
    _Atomic int64_t elapsed, busy;
};

struct cpuid_leaf {
    uint32_t leaf, subleaf;
    uint32_t eax, ebx, ecx, edx;
};

/* Leaves that are not listed read as zero. */
struct shown_processor {
    uint64_t xcr0;
    uint32_t leaf_count;
    struct cpuid_leaf leaves[PIN_LEAVES];
};

/* Most of it is never touched, and so takes no memory. */
struct pin_ledger {
    uint32_t pinned;
    _Atomic uint32_t unpinned;
    struct shown_processor processor;
    struct pin_task tasks[PIN_TASKS];
    _Atomic uint16_t task_of_id[PIN_KERNEL_IDS];
};

static inline struct cpuid_leaf shown_leaf(const struct shown_processor *processor, uint32_t leaf,
                                           uint32_t subleaf)
{
    for (uint32_t i = 0; i < processor->leaf_count && i < PIN_LEAVES; i++) {
        const struct cpuid_leaf *known = &processor->leaves[i];

        if (known->leaf == leaf && (known->subleaf == subleaf || known->subleaf == PIN_ANY_SUBLEAF))
            return *known;
    }
    return (struct cpuid_leaf){0};
}

#endif
