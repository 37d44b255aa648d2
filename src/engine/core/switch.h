/* The routines and labels of switch.S. */
#ifndef TARE_ENGINE_SWITCH_H
#define TARE_ENGINE_SWITCH_H

#include "engine/core/thread.h"

#pragma GCC visibility push(hidden)

/* Translated code jumps here, with the program's registers, and the reason in thread->exit. */
void leave_cache(void);

/* Drops whatever is on the engine's stack and carries on from the thread's saved registers. */
_Noreturn void run_dispatcher(void);

/* A signal that arrives between these two starts the dispatcher again. */
extern const uint8_t enter_cache[], enter_cache_end[];

/* Calls thread->helper from translated code, with no lock and without leaving the cache. A helper
 * must not fault or use string instructions. If it, or a signal meanwhile, sets wants_engine, the
 * thread single-steps from here to its next mark and goes to the dispatcher. */
extern const uint8_t call_helper[], call_helper_end[];

/* The same after a return under --stacks, but it ends the frames of a plain return itself,
 * without the C. It lies before call_helper_end, and takes r10 and r11. */
extern const uint8_t return_helper[];

/* Never blocks with a signal waiting to be delivered: see SYSCALL_NOT_MADE. */
long interruptible_syscall(long number, const uint64_t arguments[6]);
extern const uint8_t syscall_check[], syscall_done[];

/* Makes a clone call whose child runs thread_main(child) on its new stack. */
long clone_thread(long number, const uint64_t arguments[6], struct thread *child);

/* Clears *in_use and exits, with no use of the stack in between: it may have a new owner. */
_Noreturn void exit_thread(_Atomic uint32_t *in_use, long number, long status);

void enter_signal_handler(void); /* goes on to catch_signal */
void return_from_signal(void);

/* These return false if they fault. */
bool guarded_copy(void *to, const void *from, size_t size);
bool guarded_read(uint64_t *to, const void *from);
bool guarded_xrstor(const void *state, uint64_t features);
bool guarded_fxrstor(const void *state);
bool guarded_rdpmc(uint32_t counter, uint64_t *value);
extern const uint8_t guarded_begin[], guarded_failure[];

/* What switch.S calls. */
_Noreturn void engine_main(uint64_t *stack);
_Noreturn void thread_main(struct thread *thread);
const uint8_t *dispatch(struct thread *thread);

#pragma GCC visibility pop

#endif
