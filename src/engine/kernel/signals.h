/* Signals. The kernel gives them to the engine, which first brings the thread to a point where the
 * program's state is whole, and then does what the kernel would have done. */
#ifndef TARE_ENGINE_SIGNALS_H
#define TARE_ENGINE_SIGNALS_H

#include <sys/ucontext.h>

#include "engine/core/thread.h"

#define SIGNAL_BIT(signal) (UINT64_C(1) << ((signal)-1))

/* Instructions raise these. The kernel would kill a thread that had one blocked, before its counts
 * were put right, so the program only believes that it blocks them. */
#define FAULT_SIGNALS                                                                              \
    (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) |          \
     SIGNAL_BIT(SIGTRAP))
#define UNBLOCKABLE_SIGNALS (SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP))

#define HANDLER_DEFAULT 0U
#define HANDLER_IGNORE 1U
#define ACTION_HAS_RESTORER 0x04000000U
#define STACK_AUTODISARM INT32_MIN

#define FLAG_TRAP 0x100U
#define FLAG_DIRECTION 0x400U

/* Where in a signal frame each general register is. */
extern const uint8_t frame_register[16];

#define LEGACY_STATE_SIZE 512U

/* The kernel describes a frame's vector state in the bytes that fxsave leaves free. */
static inline struct _fpx_sw_bytes *vector_state_layout(void *state)
{
    return (struct _fpx_sw_bytes *)((uint8_t *)state + LEGACY_STATE_SIZE) - 1;
}

/* signal_catch.c */
void catch_signal(int signal, siginfo_t *info, void *context);

/* signal_syscalls.c */
void signals_inherit(struct thread *thread);
void signals_reset_handlers(struct process *process);
void set_action(struct process *process, int signal, struct action action);
bool is_fatal_by_default(int signal);

/* Gives the kernel the thread's mask. False, and nothing changes, if a signal came first. */
bool set_blocked(struct thread *thread, uint64_t blocked);

/* Blocks everything. False, and nothing changes, if a signal came first. */
bool block_everything(void);
void unblock_as_before(struct thread *thread);

/* Makes the kernel's view the program's own, for exec to pass on; and takes that back. */
void signals_expose(struct thread *thread);
void signals_conceal(struct thread *thread);

bool is_on_signal_stack(const struct thread *thread, uint64_t sp);
long set_signal_stack(struct thread *thread, stack_t stack);

/* signal_deliver.c: none of these holds the engine's lock. */
bool has_signal(const struct thread *thread);
void deliver_signal(struct thread *thread);

/* Notes a fault that the program would have had. */
void raise_fault(struct thread *thread, int signal, int code, uint64_t address);

/* signal_frame.c: enters the handler. False if the stack cannot take the frame. */
bool push_frame(struct thread *thread, const struct caught_signal *signal,
                const struct action *action);

#endif
