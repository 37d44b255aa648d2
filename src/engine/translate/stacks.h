/* Call stacks, for --stacks and --only. Control enters a function only at the start of a
 * first-tier block or at an entry of a unit, and there the stack pointer tells which frames have
 * ended, however they did: by return, longjmp or exception. */
#ifndef TARE_ENGINE_STACKS_H
#define TARE_ENGINE_STACKS_H

#include "engine/core/mappings.h"
#include "engine/core/thread.h"

/* Where an address lies among the functions. */
struct place {
    uint64_t function; /* its entry; 0 for all generated code */
    struct source *source;
    uint32_t mapping;
    bool is_entry, chosen;
};

/* Also gives the address at which another function may begin. */
struct place place_of_address(uint64_t address, struct source *source, uint64_t *end);

void emit_arrival(const struct place *place);

/* After a return pad. `place` is any in the function that is returned to. */
void emit_return_to(const struct place *place);
void emit_return_to_anywhere(void);

/* The same for a thread that is in the engine, at its pc. */
void stacks_arrive(struct thread *thread);

/* Credits the thread's latest instructions to its current context. */
void stacks_settle(struct thread *thread);

/* After record_join: puts the thread's frames into the contexts of this record. */
void stacks_join(struct thread *thread);

/* A handler is about to run on the signal stack, beneath the frames of the usual one. */
void stacks_enter_signal_stack(struct thread *thread);

bool stacks_have_room(const struct thread *thread);

#endif
