/* The program's system calls. Most go straight to the kernel. The engine steps in where one would
 * reveal it, damage it, or change what code there is. None of these holds the engine's lock. */
#ifndef TARE_ENGINE_SYSCALLS_H
#define TARE_ENGINE_SYSCALLS_H

#include "engine/core/thread.h"

#define SYSCALL_LENGTH 2U

/* What a handler returns if it has set all of the thread's registers itself. */
#define SYSCALL_REPLACED_STATE (-514)

struct call {
    struct thread *thread;
    long number;
    uint64_t arguments[6];
};

/* Carries out the syscall instruction at thread->pc. False if a signal came first. */
bool run_syscall(struct thread *thread);

/* Has the call's handler do it, or else the kernel. */
long perform_call(struct call *call);

/* Has the kernel do it. */
long pass_on(const struct call *call);

/* Leaves the registers as the syscall instruction at thread->pc does. */
void finish_syscall(struct thread *thread, long result);

/* memory_syscalls.c */
void break_start_at(uint64_t address);
void stack_lies_at(uint64_t start, uint64_t end);
long handle_brk(struct call *call);
long handle_mmap(struct call *call);
long handle_munmap(struct call *call);
long handle_mprotect(struct call *call);
long handle_mremap(struct call *call);
long handle_madvise(struct call *call);
long handle_shmat(struct call *call);
long handle_shmdt(struct call *call);

/* signal_syscalls.c */
long handle_sigaction(struct call *call);
long handle_sigprocmask(struct call *call);
long handle_sigaltstack(struct call *call);
long handle_masked_wait(struct call *call);

/* signal_frame.c */
long handle_sigreturn(struct call *call);

/* clone.c */
long handle_clone(struct call *call);

/* exec.c */
long handle_exec(struct call *call);

/* exit.c */
long handle_exit(struct call *call);

/* proc_self.c */
long handle_readlink(struct call *call);
long handle_path(struct call *call);

#endif
