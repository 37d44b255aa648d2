/* Single-stepping a traced thread, whatever the processor. */
#ifndef TARE_ARCH_STEP_H
#define TARE_ARCH_STEP_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"
#include "wire/run.h"

#define STEP_LONGEST_INSTRUCTION 15

struct step_instruction {
    uint8_t code[STEP_LONGEST_INSTRUCTION]; /* zeros after its end */
    uint8_t size;
    enum run_ending ending;
    bool load, store, system_call;
    bool pause_after; /* the thread must stop once more, unstepped, before the next instruction */
    uint64_t target;  /* of a direct branch */
    uint64_t slot;    /* where an indirect branch finds its target, if that is fixed; else 0 */
    unsigned quirk;   /* for the processor's own use */
};

/* Returns false if there is no instruction at this address that could run. */
bool step_decode(int memory_fd, uint64_t address, struct step_instruction *instruction);

struct step_position {
    uint64_t address;
    uint64_t call;  /* the system call's number, at its stops */
    int call_error; /* of the system call that the thread is on its way back from, or 0 */
    bool is_32_bit;
};

struct step_outcome {
    uint64_t repeats; /* of a string instruction */
    bool retired;
    bool our_trap;  /* the stop's SIGTRAP is not for the program */
    bool uncertain; /* a few instructions may have run otherwise than they were counted */
};

/* The kernel's own ERESTARTSYS to ERESTART_RESTARTBLOCK, which only a tracer sees. */
static inline bool step_will_restart(const struct step_position *position)
{
    return position->call_error >= 512 && position->call_error <= 516;
}

static inline int step_call_error(uint64_t result)
{
    return result > (uint64_t)-4096 ? (int)-result : 0;
}

/* One thread's processor. It lasts until exec, and is given back with free. */
struct step_cpu;

struct step_cpu *step_cpu_new(pid_t tid, int memory_fd);

/* Call it at each stop, with the last position. Returns false if the thread is gone. */
bool step_cpu_locate(struct step_cpu *cpu, bool leaving_call, struct step_position *position);

/* Sets the thread off on one instruction, which is NULL if it did not decode. Returns NULL, or else
 * what the thread does that can never succeed while it is stepped; then it is still stopped. */
const char *step_cpu_start(struct step_cpu *cpu, const struct step_instruction *instruction);

/* Says what came of that, once the thread is located again, and may move it. `trap_code` is the
 * si_code of the stop's SIGTRAP, or 0. Fails if the program cannot be stepped any further. */
bool step_cpu_finish(struct step_cpu *cpu, const struct step_instruction *instruction,
                     int trap_code, struct step_position *position, struct step_outcome *outcome,
                     struct error *error);

#endif
