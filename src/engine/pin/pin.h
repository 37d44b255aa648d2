/* Holds still what would make a count vary. The rest of the engine calls these only when something
 * is pinned, so a plain count pays one test for each. */
#ifndef TARE_ENGINE_PIN_H
#define TARE_ENGINE_PIN_H

#include <Zydis/Zydis.h>

#include "engine/core/elf_image.h"
#include "engine/kernel/syscalls.h"

extern uint32_t pinned; /* of enum pin */

void pin_begin(struct thread *thread, const struct lineage *lineage);

/* Changes the auxiliary vector in place, and returns its new size in bytes. */
size_t pin_auxiliary(Elf64_auxv_t *auxv);

/* Makes a system call in place of perform_call. */
long pin_syscall(struct call *call);

/* As is_emulated and emulate_instruction. */
bool pin_emulates(ZydisMnemonic mnemonic);
void pin_emulate(struct thread *thread, const uint8_t *code, unsigned length);

/* Puts the sender's pinned process id in a signal's details. */
void pid_disguise_sender(siginfo_t *info);

/* layout.c. The cache is placed first; the loader and the program lie within 2 GiB of it. */
void *layout_place_cache(uint64_t size);
uint64_t layout_loader_address(void);
uint64_t layout_fit_image(uint64_t wanted, uint64_t size); /* lower, if it would reach the cache */
void layout_note_image(const struct elf_image *image);

/* Makes a call that maps or unmaps memory, with the engine's lock held. */
long layout_make(const struct call *call);

/* stack.c: copies what the kernel left on the stack to fixed addresses. Returns the new stack
 * pointer, and sets the end of the part that grows and that of the environment's text. */
uint64_t *stack_move(const uint64_t *stack, uint64_t *top, uint64_t *environment_end);

#endif
