/* Calls and returns are the processor's own, so that it predicts them, yet the program's stack
 * holds only the program's addresses. A callee moves the host's return address to a shadow, which
 * is indexed by the low bits of the stack pointer. A return goes wherever that slot says: to a pad,
 * which checks that it stands for the true return address, and otherwise looks that up. */
#ifndef TARE_ENGINE_RETURNS_H
#define TARE_ENGINE_RETURNS_H

#include "engine/translate/rewrite.h"

/* What a host call goes to, with the program's return address in r11. */
#define CALL_ENTRY_SIZE 21U
void emit_call_entry(void);

/* The same for an indirect call, with its target in r11. It goes on to that. */
void emit_indirect_call_entry(uint64_t return_address);

/* With the program's return address in r11. */
void emit_shadow_return(const struct cursor *cursor);

/* Comes straight after the host call. Returns what return_pad_disable takes. */
uint8_t *emit_return_pad(uint64_t return_address);
void return_pad_disable(uint8_t *pad);

/* Where a return goes if its pad is the wrong one, or if its slot is empty and it jumped to 0. */
extern const uint8_t *return_missed;

/* So that the next return from this stack pointer does not fault again. */
void shadow_fill_slot(struct thread *thread, uint64_t sp);

/* Emits that routine into an empty cache, and empties every thread's shadow. */
void returns_reset(void);

#endif
