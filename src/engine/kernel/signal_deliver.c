/* Does with a caught signal what the kernel would have done: ignores it, ends the process, or
 * enters the program's handler. */
#include "engine/kernel/exit.h"
#include "engine/kernel/signals.h"
#include "engine/translate/cache.h"
#include "engine/translate/pages.h"
#include "engine/translate/rseq.h"

#define TRAP_INVALID_OPCODE 6U
#define TRAP_PROTECTION 13U
#define TRAP_PAGE_FAULT 14U
#define ERROR_WRITE 2U
#define ERROR_USER_FETCH 0x14U

static bool has_postponed(const struct thread *thread)
{
    return thread->postponed.si_signo &&
           !(thread->blocked & SIGNAL_BIT(thread->postponed.si_signo));
}

bool has_signal(const struct thread *thread)
{
    return thread->fault.info.si_signo || thread->pending.info.si_signo || has_postponed(thread);
}

void raise_fault(struct thread *thread, int signal, int code, uint64_t address)
{
    struct caught_signal *fault = &thread->fault;

    *fault = (struct caught_signal){.info = {.si_signo = signal, .si_code = code}};
    fault->info.si_addr = (void *)address;
    fault->trap = signal == SIGILL ? TRAP_INVALID_OPCODE : TRAP_PROTECTION;
    if (signal == SIGSEGV && code != SI_KERNEL) {
        fault->trap = TRAP_PAGE_FAULT;
        fault->error_code = ERROR_USER_FETCH | (code == SEGV_ACCERR);
        fault->address = address;
    }
}

static bool hit_a_guard(const struct caught_signal *fault)
{
    uint64_t address = (uint64_t)fault->info.si_addr;
    bool guard;

    if (fault->info.si_signo != SIGSEGV || fault->info.si_code != SEGV_ACCERR ||
        !(fault->error_code & ERROR_WRITE))
        return false;
    engine_lock();
    guard = pages_could_be_guarded(address);
    if (guard)
        pages_unguard(address, address + 1);
    engine_unlock();
    return guard;
}

static struct action take_action(struct thread *thread, int signal)
{
    struct action action;
    uint64_t abort_address;

    engine_lock();
    action = thread->process->actions[signal];
    if ((action.flags & SA_RESETHAND) && action.handler > HANDLER_IGNORE)
        set_action(thread->process, signal,
                   (struct action){HANDLER_DEFAULT, action.flags, action.restorer, action.mask});
    abort_address = rseq_abort_address(thread->pc);
    engine_unlock();
    if (abort_address)
        thread->pc = abort_address;
    return action;
}

/* Called with every signal held by the kernel, which this then sets right. */
static void act_on(struct thread *thread, const struct caught_signal *caught, bool forced)
{
    int signal = caught->info.si_signo;
    uint64_t blocked = thread->waiting ? thread->blocked_while_waiting : thread->blocked;
    struct action action = take_action(thread, signal);

    if (forced && (action.handler == HANDLER_IGNORE || (blocked & SIGNAL_BIT(signal))))
        action.handler = HANDLER_DEFAULT;
    if (action.handler == HANDLER_DEFAULT && is_fatal_by_default(signal))
        die_of_signal(thread, signal);
    if (action.handler <= HANDLER_IGNORE)
        return;
    if (push_frame(thread, caught, &action)) {
        blocked |= action.mask | (action.flags & SA_NODEFER ? 0 : SIGNAL_BIT(signal));
        thread->blocked = blocked & ~UNBLOCKABLE_SIGNALS;
    } else if (signal == SIGSEGV) {
        die_of_signal(thread, signal);
    } else {
        raise_fault(thread, SIGSEGV, SI_KERNEL, 0);
    }
}

/* The program blocked it, by entering another handler, after the kernel let it through. */
static void hand_back(const struct thread *thread, const siginfo_t *info)
{
    sys(rt_tgsigqueueinfo, thread->process->pid, thread->tid, info->si_signo, info);
}

static void deliver_fault(struct thread *thread)
{
    struct caught_signal caught = thread->fault;

    thread->fault.info.si_signo = 0;
    if (hit_a_guard(&caught))
        return;
    if (caught.info.si_signo != SIGSEGV && in_cache((uint64_t)caught.info.si_addr))
        caught.info.si_addr = (void *)thread->pc;
    act_on(thread, &caught, true);
}

static void deliver_pending(struct thread *thread)
{
    struct caught_signal caught = thread->pending;

    thread->pending.info.si_signo = 0;
    if (!thread->waiting && (thread->blocked & SIGNAL_BIT(caught.info.si_signo)))
        hand_back(thread, &caught.info);
    else
        act_on(thread, &caught, false);
    thread->waiting = false;
}

void deliver_signal(struct thread *thread)
{
    const uint64_t others = ~FAULT_SIGNALS;

    if (!thread->pending.info.si_signo)
        sys(rt_sigprocmask, SIG_SETMASK, &others, NULL, sizeof others);
    if (thread->fault.info.si_signo) {
        deliver_fault(thread);
    } else if (thread->pending.info.si_signo) {
        deliver_pending(thread);
    } else {
        struct caught_signal caught = {.info = thread->postponed};

        thread->postponed.si_signo = 0;
        act_on(thread, &caught, false);
    }
    unblock_as_before(thread);
}
