#include "engine/kernel/syscalls.h"

#include <asm/prctl.h>
#include <linux/rseq.h>
#include <sys/ptrace.h>

#include "engine/core/mappings.h"
#include "engine/kernel/program_memory.h"
#include "engine/pin/pin.h"
#include "engine/pmu/event.h"
#include "engine/pmu/pmu.h"
#include "engine/translate/pages.h"
#include "engine/translate/rseq.h"

#define ARCH_SHADOW_STACK_ENABLE 0x5001

/* The kernel writes only part of a buffer if it meets a guard, and may not say so. */
static void lift_guards_under_buffer(const struct call *call)
{
    const uint64_t *arguments = call->arguments;

    if (call->number == SYS_read || call->number == SYS_pread64 || call->number == SYS_recvfrom ||
        call->number == SYS_getdents64)
        lift_guards(arguments[1], arguments[1] + arguments[2]);
    if (call->number == SYS_getrandom)
        lift_guards(arguments[0], arguments[0] + arguments[1]);
    if (call->number == SYS_readv || call->number == SYS_preadv || call->number == SYS_preadv2)
        lift_guards(0, UINT64_MAX);
}

long pass_on(const struct call *call)
{
    long result;

    if (guarded_page_count)
        lift_guards_under_buffer(call);
    do {
        result = interruptible_syscall(call->number, call->arguments);
    } while (result == -EFAULT && lift_guards(0, UINT64_MAX));
    return result;
}

static long handle_arch_prctl(struct call *call)
{
    switch ((int)call->arguments[0]) {
    case ARCH_SET_GS:
        if (call->arguments[1])
            give_up("the program sets the GS register, which the translator needs; use --step");
        return 0;
    case ARCH_GET_GS:
        return write_program(call->arguments[1], &(uint64_t){0}, sizeof(uint64_t)) ? 0 : -EFAULT;
    case ARCH_SHADOW_STACK_ENABLE:
        return -EOPNOTSUPP;
    default:
        return pass_on(call);
    }
}

static long handle_rseq(struct call *call)
{
    long result = pass_on(call);

    if (result == 0)
        rseq_register(call->thread,
                      call->arguments[2] & RSEQ_FLAG_UNREGISTER ? 0 : call->arguments[0],
                      (uint32_t)call->arguments[3]);
    return result;
}

static long handle_ptrace(struct call *call)
{
    long result = pass_on(call);

    if (result == 0 && call->arguments[0] == PTRACE_TRACEME)
        call->thread->process->traced = true;
    return result;
}

static long (*handler_of(long number))(struct call *)
{
    switch (number) {
    case SYS_brk:
        return handle_brk;
    case SYS_mmap:
        return handle_mmap;
    case SYS_munmap:
        return handle_munmap;
    case SYS_mprotect:
    case SYS_pkey_mprotect:
        return handle_mprotect;
    case SYS_mremap:
        return handle_mremap;
    case SYS_madvise:
        return handle_madvise;
    case SYS_shmat:
        return handle_shmat;
    case SYS_shmdt:
        return handle_shmdt;
    case SYS_rt_sigaction:
        return handle_sigaction;
    case SYS_rt_sigprocmask:
        return handle_sigprocmask;
    case SYS_sigaltstack:
        return handle_sigaltstack;
    case SYS_rt_sigreturn:
        return handle_sigreturn;
    case SYS_rt_sigsuspend:
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
        return handle_masked_wait;
    case SYS_fork:
    case SYS_vfork:
    case SYS_clone:
    case SYS_clone3:
        return handle_clone;
    case SYS_execve:
    case SYS_execveat:
        return handle_exec;
    case SYS_exit:
    case SYS_exit_group:
        return handle_exit;
    case SYS_readlink:
    case SYS_readlinkat:
        return handle_readlink;
    case SYS_open:
    case SYS_openat:
    case SYS_openat2:
    case SYS_stat:
    case SYS_newfstatat:
    case SYS_statx:
        return handle_path;
    case SYS_arch_prctl:
        return handle_arch_prctl;
    case SYS_perf_event_open:
        return handle_perf_event_open;
    case SYS_memfd_create:
        return handle_memfd_create;
    case SYS_rseq:
        return handle_rseq;
    case SYS_ptrace:
        return handle_ptrace;
    default:
        return NULL;
    }
}

long perform_call(struct call *call)
{
    long (*handler)(struct call *) = handler_of(call->number);
    long result;

    if (event_references && pmu_takes_call(call, &result))
        return result;
    return handler ? handler(call) : pass_on(call);
}

void finish_syscall(struct thread *thread, long result)
{
    thread->registers[RCX] = thread->pc + SYSCALL_LENGTH;
    thread->registers[R11] = thread->flags;
    if (result == SYSCALL_RESTARTS)
        return;
    thread->registers[RAX] = (uint64_t)result;
    thread->pc += SYSCALL_LENGTH;
}

bool run_syscall(struct thread *thread)
{
    const uint64_t *r = thread->registers;
    struct call call = {thread, (int)r[RAX], {r[RDI], r[RSI], r[RDX], r[R10], r[R8], r[R9]}};
    long result = pinned ? pin_syscall(&call) : perform_call(&call);

    if (result != SYSCALL_NOT_MADE && result != SYSCALL_REPLACED_STATE)
        finish_syscall(thread, result);
    return result != SYSCALL_NOT_MADE;
}
