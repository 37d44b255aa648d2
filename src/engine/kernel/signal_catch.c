/* The handler that the kernel calls, on the engine's signal stack and with every signal blocked. */
#include "engine/core/recorder.h"
#include "engine/core/switch.h"
#include "engine/kernel/signals.h"
#include "engine/translate/cache.h"
#include "engine/translate/returns.h"
#include "engine/translate/world.h"

const uint8_t frame_register[16] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                    REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                    REG_R12, REG_R13, REG_R14, REG_R15};

static bool is_between(greg_t address, const uint8_t *start, const uint8_t *end)
{
    return (uint64_t)address >= (uint64_t)start && (uint64_t)address < (uint64_t)end;
}

static void set_stepping(struct thread *thread, greg_t *registers, bool stepping)
{
    if (thread->stepping || stepping)
        registers[REG_EFL] = (registers[REG_EFL] & ~(greg_t)FLAG_TRAP) | (stepping ? FLAG_TRAP : 0);
    thread->stepping = stepping;
}

static void stop_at(struct thread *thread, greg_t *registers, const struct mark *mark)
{
    if (mark->flags & MARK_SCRATCH)
        registers[frame_register[mark->scratch]] = (greg_t)thread->saved_scratch;
    if (mark->flags & MARK_RCX_IN_R10)
        registers[REG_RCX] = registers[REG_R10];
    if (mark->flags & MARK_SPILLED)
        registers[REG_RCX] = (greg_t)thread->saved_rcx;
    if (mark->flags & MARK_LENT) {
        thread->registers[R10] = (uint64_t)registers[REG_R10];
        thread->registers[R11] = (uint64_t)registers[REG_R11];
    }
    thread->stopped_at = mark;
    thread->stopped_offset = mark->offset + (uint32_t)((uint64_t)registers[REG_RIP] -
                                                       (uint64_t)cache.start - mark->host);
    thread->exit = EXIT_STOPPED;
    registers[REG_RIP] = (greg_t)leave_cache;
    set_stepping(thread, registers, false);
}

/* Within one of the engine's own sequences, single-stepping leads to the next mark. */
static void head_for_dispatcher(struct thread *thread, greg_t *registers)
{
    greg_t pc = registers[REG_RIP];

    thread->interrupted = true;
    if (thread->in_helper) {
        thread->wants_engine = true;
        set_stepping(thread, registers, false);
        return;
    }
    if (in_cache((uint64_t)pc) || is_between(pc, call_helper, call_helper_end)) {
        const struct mark *mark = in_cache((uint64_t)pc) ? mark_at((uint64_t)pc) : NULL;

        if (mark && !(mark->flags & MARK_FAULTS_ONLY))
            stop_at(thread, registers, mark);
        else
            set_stepping(thread, registers, true);
        return;
    }
    set_stepping(thread, registers, false);
    if (is_between(pc, enter_cache, enter_cache_end)) {
        registers[REG_RIP] = (greg_t)run_dispatcher;
    } else if (is_between(pc, syscall_check, syscall_done)) {
        /* The syscall instruction sets rcx, so a call that the kernel has wound back shows. */
        registers[REG_RAX] = registers[REG_RCX] ? SYSCALL_RESTARTS : SYSCALL_NOT_MADE;
        registers[REG_RIP] = (greg_t)syscall_done;
    }
}

static void keep(struct caught_signal *caught, const siginfo_t *info, const greg_t *registers)
{
    *caught = (struct caught_signal){*info, (uint64_t)registers[REG_TRAPNO],
                                     (uint64_t)registers[REG_ERR], (uint64_t)registers[REG_CR2]};
}

static void catch_fault(struct thread *thread, const siginfo_t *info, greg_t *registers)
{
    uint64_t pc = (uint64_t)registers[REG_RIP];
    const struct mark *mark = in_cache(pc) ? mark_at(pc) : NULL;

    if (is_between(registers[REG_RIP], guarded_begin, guarded_failure)) {
        registers[REG_RIP] = (greg_t)guarded_failure;
        return;
    }
    if (info->si_signo == SIGTRAP && info->si_code == TRAP_TRACE)
        give_up("the program single-steps itself with the trap flag, which the translator cannot "
                "follow");
    if (!mark)
        give_up("the translator itself got signal %d at 0x%lx (address 0x%lx; code cache at 0x%lx; "
                "engine at 0x%lx); please report this",
                info->si_signo, pc, (uint64_t)info->si_addr, (uint64_t)cache.start,
                (uint64_t)leave_cache);
    keep(&thread->fault, info, registers);
    thread->interrupted = true;
    stop_at(thread, registers, mark);
}

static void catch_sent_signal(struct thread *thread, const siginfo_t *info, ucontext_t *context)
{
    uint64_t others = ~FAULT_SIGNALS;

    if (SIGNAL_BIT(info->si_signo) & FAULT_SIGNALS) {
        thread->postponed = *info;
        if (thread->blocked & SIGNAL_BIT(info->si_signo))
            return;
    } else {
        /* The kernel holds any others until this one is delivered. */
        keep(&thread->pending, info, context->uc_mcontext.gregs);
        memcpy(&context->uc_sigmask, &others, sizeof others);
    }
    head_for_dispatcher(thread, context->uc_mcontext.gregs);
}

void catch_signal(int signal, siginfo_t *info, void *context)
{
    struct thread *thread = this_thread();
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    const struct _fpx_sw_bytes *layout =
        vector_state_layout(((ucontext_t *)context)->uc_mcontext.fpregs);
    bool extended = layout->magic1 == FP_XSTATE_MAGIC1;

    thread->xstate_size = extended ? layout->xstate_size : LEGACY_STATE_SIZE;
    thread->xstate_features = extended ? layout->xstate_bv : 0;
    if (!registers[REG_RIP] && thread->in_cache) {
        registers[REG_RIP] = (greg_t)return_missed;
        if (signal == SIGSEGV && info->si_code > 0) {
            shadow_fill_slot(thread, (uint64_t)registers[REG_RSP] - 8);
            return;
        }
    }
    if (is_kick(info) || (signal == SIGTRAP && info->si_code == TRAP_TRACE && thread->stepping))
        head_for_dispatcher(thread, registers);
    else if ((SIGNAL_BIT(signal) & FAULT_SIGNALS) && info->si_code > 0)
        catch_fault(thread, info, registers);
    else
        catch_sent_signal(thread, info, context);
}
