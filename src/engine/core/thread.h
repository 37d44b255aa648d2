/* One thread of the program, and the lock that all of them share. */
#ifndef TARE_ENGINE_THREAD_H
#define TARE_ENGINE_THREAD_H

#include <signal.h>
#include <stdatomic.h>

#include "engine/core/layout.h"
#include "engine/core/runtime.h"
#include "wire/pin.h"
#include "wire/virtual_pmu.h"

enum reg {
    RAX,
    RCX,
    RDX,
    RBX,
    RSP,
    RBP,
    RSI,
    RDI,
    R8,
    R9,
    R10,
    R11,
    R12,
    R13,
    R14,
    R15
};

#define TOTAL_LANES 4U
#define SIGNAL_COUNT 64
#define RED_ZONE 128U /* below the program's stack pointer, and still the program's */
#define ENGINE_STACK_SIZE (UINT64_C(128) << 10)
#define SIGNAL_STACK_SIZE (UINT64_C(64) << 10)
#define SHADOW_SIZE (UINT64_C(8) << 16) /* see returns.h */
#define SHADOW_DISTANCE (SHADOW_SIZE + PAGE_BYTES + ENGINE_STACK_SIZE + SIGNAL_STACK_SIZE)

/* struct sigaction as the kernel has it. */
struct action {
    uint64_t handler, flags, restorer, mask;
};

/* Threads that share a process id. The child of a vfork shares the engine, but not this. */
struct process {
    struct process *next;
    int pid;
    _Atomic bool ending; /* its threads must not take the lock again */
    bool traced;
    struct action *actions;
    struct action own_actions[SIGNAL_COUNT + 1];
};

/* A signal on its way to the program. There is none while info.si_signo is 0. */
struct caught_signal {
    siginfo_t info;
    uint64_t trap, error_code, address;
};

struct thread {
    uint64_t saved_rcx, saved_r11, saved_scratch;
    uint64_t rep_count; /* rcx at the start of a rep instruction */
    struct thread *self;
    uint8_t *engine_stack;
    const uint8_t *resume;
    uint32_t exit; /* why it left the cache: see exit_code */
    volatile bool interrupted;
    uint64_t rseq_cs; /* the address of that field in its registered rseq area */
    uint64_t pc, flags, registers[16];
    void (*helper)(struct thread *, uint32_t reference, uint64_t sp); /* see call_helper */
    volatile bool in_helper, wants_engine, stepping;

    uint64_t totals[EVENT_COUNT][TOTAL_LANES];
    uint64_t totals_collected[EVENT_COUNT]; /* by its virtual counters */
    uint64_t inside_chosen;
    struct call_frame *frames, *frame; /* see stacks.h */
    uint64_t current_function, total_credited, signal_stack_shift;

    struct thread *next;
    struct process *process;
    int tid;
    _Atomic uint32_t in_use; /* a kernel thread may be on its stacks */
    bool alive, joined, vforked, clears_handlers;
    _Atomic bool in_cache;
    volatile bool kicked;
    const struct mark *stopped_at;
    uint32_t stopped_offset;
    uint32_t extent;      /* of its counters, or 0 if tare cannot see them */
    uint32_t counters_of; /* the number of the record that they belong to */
    uint64_t no_rseq_cs;

    uint64_t blocked;
    uint64_t blocked_while_waiting; /* by sigsuspend and the like, if `waiting` */
    bool waiting;
    stack_t signal_stack;
    struct caught_signal fault, pending;
    siginfo_t postponed;  /* a fault's signal that was sent while the program blocked it */
    uint32_t xstate_size; /* as in the kernel's last signal frame */
    uint64_t xstate_features;

    struct lineage lineage;
    int64_t uncounted_wait; /* see pin/waits.c */

    struct attachments attachments;
    void *exec_memory;
    uint64_t exec_memory_size;
};

extern struct thread *threads;

static inline uint64_t *thread_counters(struct thread *thread)
{
    return (uint64_t *)((uint8_t *)thread + THREAD_COUNTERS);
}

static inline struct thread *this_thread(void)
{
    struct thread *thread;

    __asm__("mov %%gs:%c1, %0" : "=r"(thread) : "i"(THREAD_SELF));
    return thread;
}

/* Finds a free thread or makes one, with the stacks and counters it had. NULL if out of memory. */
struct thread *thread_claim(void);

/* Makes it the calling kernel thread's own: GS, the signal stack and its id. */
void thread_attach(struct thread *thread);

/* In a forked child: the other threads are gone, and the lock is the caller's. */
void thread_become_only(struct thread *thread);

bool thread_memory_overlaps(uint64_t start, uint64_t end);

/* Guards everything but a thread's own registers, signals and counters. */
void engine_lock(void);
void engine_unlock(void);

#endif
