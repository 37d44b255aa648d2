#include "arch/traced_call.h"

#include <sys/ptrace.h>
#include <sys/user.h>

#define SYSCALL_SIZE 2
#define LONG_MODE_CS 0x33

const bool traced_calls_need_stops = false;

bool traced_call_get(pid_t tid, struct traced_call *call, uint64_t *address)
{
    struct user_regs_struct now;

    *address = 0;
    if (ptrace(PTRACE_GETREGS, tid, 0, &now) != 0)
        return false;
    *address = now.rip;
    /* 32-bit code numbers its calls differently, so they must match none of ours. */
    *call = (struct traced_call){now.cs == LONG_MODE_CS ? now.orig_rax : UINT32_MAX,
                                 {now.rdi, now.rsi, now.rdx, now.r10, now.r8, now.r9},
                                 now.cs == LONG_MODE_CS ? (int64_t)now.rax : 0,
                                 now.rip};
    return (int64_t)now.orig_rax >= 0;
}

bool traced_thread_retries(pid_t tid)
{
    const uint64_t resume_flag = 1U << 16;
    struct user_regs_struct now;

    return ptrace(PTRACE_GETREGS, tid, 0, &now) == 0 && (now.eflags & resume_flag);
}

static void set_registers(pid_t tid, const struct traced_call *call, uint64_t rax, uint64_t rip)
{
    struct user_regs_struct registers;

    if (ptrace(PTRACE_GETREGS, tid, 0, &registers) != 0)
        return;
    registers.rdi = call->arguments[0];
    registers.rsi = call->arguments[1];
    registers.rdx = call->arguments[2];
    registers.r10 = call->arguments[3];
    registers.r8 = call->arguments[4];
    registers.r9 = call->arguments[5];
    registers.orig_rax = call->number;
    registers.rax = rax;
    registers.rip = rip;
    ptrace(PTRACE_SETREGS, tid, 0, &registers);
}

void traced_call_make(pid_t tid, const struct traced_call *call)
{
    set_registers(tid, call, call->number, call->return_address - SYSCALL_SIZE);
}

void traced_call_return(pid_t tid, const struct traced_call *call)
{
    set_registers(tid, call, (uint64_t)call->result, call->return_address);
}
