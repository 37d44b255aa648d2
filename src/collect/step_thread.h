/* Moves one traced thread on by an instruction at a time, and counts what retires. */
#ifndef TARE_COLLECT_STEP_THREAD_H
#define TARE_COLLECT_STEP_THREAD_H

#include "base/error.h"
#include "collect/step_sites.h"

#define STEP_RECENT_SLOTS 16

struct step_thread {
    struct step_thread *next;
    struct step_sites *sites;
    struct step_space space;
    uint64_t instructions;

    struct step_cpu *cpu;
    struct step_position position; /* at the last stop */
    struct step_site *site;        /* the instruction that it was resumed at, or NULL */
    bool stepping, in_system_call;
    bool restarting;     /* a system call is to be run again, which natively it would not be */
    bool mask_unknown;   /* its signal mask may have changed */
    bool trap_unblocked; /* the program has SIGTRAP blocked, but we cannot step that way */
    struct step_site *recent_slots[STEP_RECENT_SLOTS];
    unsigned slot_uses;
};

/* Counts what the thread did before this stop. Returns the signal that is now due to it, 0 for
 * none, or -1 if it did something that cannot be counted. */
int step_thread_stopped(struct step_thread *thread, int wait_status, struct error *error);

/* Returns NULL, or else what the thread does that cannot be stepped; then it is still stopped. */
const char *step_thread_resume(struct step_thread *thread, int signal_number);

/* Lets a stopped thread run on natively. */
void step_thread_detach(struct step_thread *thread, int signal_number);

#endif
