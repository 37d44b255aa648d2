/* Restartable sequences. The kernel aborts one only if the instruction pointer is in the range that
 * the thread has announced, so each translated instruction of one announces a range of its own. */
#ifndef TARE_ENGINE_RSEQ_H
#define TARE_ENGINE_RSEQ_H

#include "engine/translate/rewrite.h"

/* After the program's rseq system call has succeeded. An area of 0 unregisters. */
void rseq_register(struct thread *thread, uint64_t area, uint32_t signature);

/* Learns of a critical section from an instruction that takes its descriptor's address, or from
 * the descriptor that the thread has announced. Returns whether it was new. */
__attribute__((noinline)) bool rseq_notice(struct shape shape, const uint8_t *code,
                                           uint64_t address);
void rseq_notice_announced(const struct thread *thread);
void rseq_forget(uint64_t start, uint64_t end);

/* Where a block that starts here must stop taking instructions. */
uint64_t rseq_block_limit(uint64_t address);

/* 0 if the address is in no critical section. */
uint64_t rseq_abort_address(uint64_t address);

/* Before a thread goes from the engine into a critical section. */
void rseq_prepare_entry(struct thread *thread);

/* Before the cache is emptied, as the kernel would go on reading a descriptor in it. */
void rseq_withdraw(const struct thread *thread);

/* The one instruction of a restartable body, unless that is a branch. */
void rewrite_restartable(struct cursor *cursor, struct shape shape);

#endif
