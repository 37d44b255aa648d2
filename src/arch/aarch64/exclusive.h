/* Makes a store-exclusive succeed in a thread that is single-stepped.
 *
 * Every step clears the processor's exclusive monitor, so a stepped store-exclusive always fails.
 * A *pass*, from a load-exclusive up to the store, is therefore stepped and counted like any code,
 * and then *replayed*: the registers go back to the load, and the thread runs at full speed to a
 * hardware breakpoint behind the store. More breakpoints catch it if it takes another way. The
 * processor itself makes the update, so it is atomic against anything, and no code is patched.
 *
 * Until the store, a pass changes only registers. So a replay that does not store is undone. */
#ifndef TARE_ARCH_AARCH64_EXCLUSIVE_H
#define TARE_ARCH_AARCH64_EXCLUSIVE_H

#include "arch/aarch64/registers.h"
#include "arm64/instruction.h"

#define EXCLUSIVE_LONGEST_PASS 128

struct snapshot {
    struct user_regs_struct general;
    long vector_set;
    size_t vector_size;
    uint8_t vectors[9 * 1024]; /* enough for SVE at its widest */
};

struct exclusive {
    bool open;            /* natively the monitor would be set */
    const char *obstacle; /* why this pass cannot be replayed, or NULL */
    struct snapshot at_load, at_store;
    uint64_t path[EXCLUSIVE_LONGEST_PASS];  /* the instructions that ran */
    uint64_t forks[EXCLUSIVE_LONGEST_PASS]; /* where their branches did not go */
    unsigned path_length, fork_count;
    unsigned replays;
    unsigned breakpoints; /* not 0 during a replay */
    bool unguarded;       /* a fork leads back to the path, where no breakpoint can be */
};

/* Call it when an instruction has retired by a single step. */
void exclusive_note(struct exclusive *pass, pid_t tid, uint32_t word,
                    const struct user_regs_struct *before, const struct user_regs_struct *after);

/* With the thread at a store-exclusive: readies a replay and returns true, or else returns false
 * if the store is to be stepped and fail, or if the pass has an obstacle. */
bool exclusive_begin_replay(struct exclusive *pass, pid_t tid,
                            const struct user_regs_struct *registers);

enum replay_result {
    REPLAY_UNDONE, /* the thread, and *registers, are back at the store */
    REPLAY_STORED,
    REPLAY_STORED_SOMEHOW, /* perhaps by another way than the one that was counted */
};

/* Call it at the next stop, whatever its cause. `store` is the store-exclusive. */
enum replay_result exclusive_end_replay(struct exclusive *pass, pid_t tid, uint32_t store,
                                        struct user_regs_struct *registers);

#endif
