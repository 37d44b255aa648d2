#include "arch/traced_call.h"

#include <string.h>

#include "arch/aarch64/registers.h"

#define SVC_SIZE 4
#define NUMBER_REGISTER 8

/* The result overwrites the first argument. */
const bool traced_calls_need_stops = true;

bool traced_call_get(pid_t tid, struct traced_call *call, uint64_t *address)
{
    struct user_regs_struct now = {0};

    *address = registers_get(tid, NT_PRSTATUS, &now, sizeof now) ? now.pc : 0;
    call->result = (int64_t)now.regs[0];
    if (*address && *address == call->return_address - SVC_SIZE) {
        call->result = 0; /* the kernel has already set up its restart */
        return true;
    }
    return *address && *address == call->return_address;
}

bool traced_thread_retries(pid_t tid)
{
    (void)tid;
    return false;
}

static void set_registers(pid_t tid, const struct traced_call *call, uint64_t x0, uint64_t pc)
{
    struct user_regs_struct registers;

    if (!registers_get(tid, NT_PRSTATUS, &registers, sizeof registers))
        return;
    memcpy(registers.regs, call->arguments, sizeof call->arguments);
    registers.regs[0] = x0;
    registers.regs[NUMBER_REGISTER] = call->number;
    registers.pc = pc;
    registers_set(tid, NT_PRSTATUS, &registers, sizeof registers);
}

void traced_call_make(pid_t tid, const struct traced_call *call)
{
    set_registers(tid, call, call->arguments[0], call->return_address - SVC_SIZE);
}

void traced_call_return(pid_t tid, const struct traced_call *call)
{
    set_registers(tid, call, (uint64_t)call->result, call->return_address);
}
