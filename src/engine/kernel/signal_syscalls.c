/* The program's signal actions, masks and signal stacks, and the kernel's that stand behind them.
 */
#include "engine/kernel/program_memory.h"
#include "engine/kernel/signals.h"
#include "engine/kernel/syscalls.h"

#define MASK_SIZE sizeof(uint64_t)
#define SMALLEST_SIGNAL_STACK 2048U
#define KNOWN_ACTION_FLAGS                                                                         \
    (SA_NOCLDSTOP | SA_NOCLDWAIT | SA_SIGINFO | SA_ONSTACK | SA_RESTART | SA_NODEFER |             \
     SA_RESETHAND | ACTION_HAS_RESTORER | 0x800U)

bool is_fatal_by_default(int signal)
{
    return !(SIGNAL_BIT(signal) & (SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) |
                                   SIGNAL_BIT(SIGWINCH) | SIGNAL_BIT(SIGTSTP) |
                                   SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU)));
}

/* The engine also catches signals that will end the program, to finish its counts first. */
static void tell_kernel(int signal, struct action action)
{
    bool has_handler = action.handler > HANDLER_IGNORE;

    if (has_handler || (SIGNAL_BIT(signal) & FAULT_SIGNALS) ||
        (action.handler == HANDLER_DEFAULT && is_fatal_by_default(signal))) {
        action.flags &= SA_NOCLDSTOP | SA_NOCLDWAIT | SA_RESTART;
        action.flags |=
            SA_SIGINFO | SA_ONSTACK | ACTION_HAS_RESTORER | (has_handler ? 0 : SA_RESTART);
        action.handler = (uint64_t)enter_signal_handler;
        action.restorer = (uint64_t)return_from_signal;
        action.mask = UINT64_MAX;
    }
    sys(rt_sigaction, signal, &action, NULL, MASK_SIZE);
}

void set_action(struct process *process, int signal, struct action action)
{
    process->actions[signal] = action;
    tell_kernel(signal, action);
}

void signals_inherit(struct thread *thread)
{
    const uint64_t everything = UINT64_MAX;

    sys(rt_sigprocmask, SIG_SETMASK, &everything, &thread->blocked, MASK_SIZE);
    for (int signal = 1; signal <= SIGNAL_COUNT; signal++) {
        struct action action = {0};

        sys(rt_sigaction, signal, NULL, &action, MASK_SIZE);
        thread->process->actions[signal] = action;
        /* Setting an action that ignores the signal would discard one that is pending. */
        if ((SIGNAL_BIT(signal) & FAULT_SIGNALS) ||
            (action.handler == HANDLER_DEFAULT && is_fatal_by_default(signal)))
            tell_kernel(signal, action);
    }
    unblock_as_before(thread);
}

void signals_reset_handlers(struct process *process)
{
    for (int signal = 1; signal <= SIGNAL_COUNT; signal++) {
        bool ignored = process->actions[signal].handler == HANDLER_IGNORE;

        set_action(process, signal, (struct action){.handler = ignored});
    }
}

long handle_sigaction(struct call *call)
{
    struct process *process = call->thread->process;
    int signal = (int)call->arguments[0];
    struct action wanted = {0};
    struct action old;

    if (call->arguments[3] != MASK_SIZE)
        return -EINVAL;
    if (call->arguments[1] && !read_program(&wanted, call->arguments[1], sizeof wanted))
        return -EFAULT;
    if (signal < 1 || signal > SIGNAL_COUNT ||
        (call->arguments[1] && (SIGNAL_BIT(signal) & UNBLOCKABLE_SIGNALS)))
        return -EINVAL;
    wanted.flags &= KNOWN_ACTION_FLAGS;
    wanted.mask &= ~UNBLOCKABLE_SIGNALS;
    engine_lock();
    old = process->actions[signal];
    if (call->arguments[1])
        set_action(process, signal, wanted);
    engine_unlock();
    return call->arguments[2] && !write_program(call->arguments[2], &old, sizeof old) ? -EFAULT : 0;
}

static bool set_kernel_mask(uint64_t mask)
{
    return interruptible_syscall(SYS_rt_sigprocmask,
                                 (uint64_t[6]){SIG_SETMASK, (uint64_t)&mask, 0, MASK_SIZE}) == 0;
}

bool set_blocked(struct thread *thread, uint64_t blocked)
{
    if (!set_kernel_mask(blocked & ~FAULT_SIGNALS))
        return false;
    thread->blocked = blocked & ~UNBLOCKABLE_SIGNALS;
    return true;
}

bool block_everything(void)
{
    return set_kernel_mask(UINT64_MAX);
}

void unblock_as_before(struct thread *thread)
{
    uint64_t mask =
        thread->pending.info.si_signo ? ~FAULT_SIGNALS : thread->blocked & ~FAULT_SIGNALS;

    sys(rt_sigprocmask, SIG_SETMASK, &mask, NULL, MASK_SIZE);
}

long handle_sigprocmask(struct call *call)
{
    uint64_t old = call->thread->blocked;
    uint64_t given = 0;
    int how = (int)call->arguments[0];

    if (call->arguments[3] != MASK_SIZE)
        return -EINVAL;
    if (call->arguments[1]) {
        if (!read_program(&given, call->arguments[1], sizeof given))
            return -EFAULT;
        if (how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK)
            return -EINVAL;
        if (how != SIG_SETMASK)
            given = how == SIG_BLOCK ? old | given : old & ~given;
        if (!set_blocked(call->thread, given))
            return SYSCALL_NOT_MADE;
    }
    return call->arguments[2] && !write_program(call->arguments[2], &old, sizeof old) ? -EFAULT : 0;
}

/* A handler that ends such a wait runs with the wait's mask, and returns to the thread's own. */
long handle_masked_wait(struct call *call)
{
    struct thread *thread = call->thread;
    uint64_t mask = call->arguments[4];
    long result = pass_on(call);

    if (call->number == SYS_rt_sigsuspend)
        mask = call->arguments[0];
    else if (call->number == SYS_ppoll)
        mask = call->arguments[3];
    else if (call->number == SYS_pselect6 &&
             !(call->arguments[5] && read_program(&mask, call->arguments[5], sizeof mask)))
        mask = 0;
    thread->waiting = result == -EINTR && thread->pending.info.si_signo && mask &&
                      read_program(&thread->blocked_while_waiting, mask, MASK_SIZE);
    return result;
}

void signals_expose(struct thread *thread)
{
    for (int signal = 1; signal <= SIGNAL_COUNT; signal++)
        if ((SIGNAL_BIT(signal) & FAULT_SIGNALS) &&
            thread->process->actions[signal].handler == HANDLER_IGNORE)
            sys(rt_sigaction, signal, &thread->process->actions[signal], NULL, MASK_SIZE);
    set_kernel_mask(thread->blocked);
}

void signals_conceal(struct thread *thread)
{
    const uint64_t faults = FAULT_SIGNALS;

    for (int signal = 1; signal <= SIGNAL_COUNT; signal++)
        if (SIGNAL_BIT(signal) & FAULT_SIGNALS)
            tell_kernel(signal, thread->process->actions[signal]);
    sys(rt_sigprocmask, SIG_UNBLOCK, &faults, NULL, MASK_SIZE);
}

bool is_on_signal_stack(const struct thread *thread, uint64_t sp)
{
    const stack_t *stack = &thread->signal_stack;

    return !(stack->ss_flags & STACK_AUTODISARM) &&
           sp - (uint64_t)stack->ss_sp - 1 < stack->ss_size;
}

long set_signal_stack(struct thread *thread, stack_t stack)
{
    int mode = stack.ss_flags & ~STACK_AUTODISARM;

    if (is_on_signal_stack(thread, thread->registers[RSP]))
        return -EPERM;
    if (mode != 0 && mode != SS_DISABLE && mode != SS_ONSTACK)
        return -EINVAL;
    if (mode == SS_DISABLE)
        stack = (stack_t){.ss_flags = stack.ss_flags};
    else if (stack.ss_size < SMALLEST_SIGNAL_STACK)
        return -ENOMEM;
    thread->signal_stack = stack;
    return 0;
}

long handle_sigaltstack(struct call *call)
{
    struct thread *thread = call->thread;
    stack_t old = thread->signal_stack;
    stack_t wanted = {0};
    long result = 0;

    old.ss_flags &= STACK_AUTODISARM;
    if (!old.ss_size)
        old.ss_flags |= SS_DISABLE;
    if (is_on_signal_stack(thread, thread->registers[RSP]))
        old.ss_flags |= SS_ONSTACK;
    if (call->arguments[0])
        result = read_program(&wanted, call->arguments[0], sizeof wanted)
                     ? set_signal_stack(thread, wanted)
                     : -EFAULT;
    if (result == 0 && call->arguments[1] && !write_program(call->arguments[1], &old, sizeof old))
        return -EFAULT;
    return result;
}
