#include "engine/kernel/exit.h"

#include "engine/core/recorder.h"
#include "engine/core/switch.h"
#include "engine/kernel/signals.h"
#include "engine/kernel/syscalls.h"
#include "engine/pmu/counter.h"
#include "engine/pmu/process.h"
#include "engine/translate/body.h"
#include "engine/translate/world.h"

bool shares_memory_with_another_process(const struct thread *thread)
{
    for (const struct thread *other = threads; other; other = other->next)
        if (other->alive && other->process != thread->process)
            return true;
    return false;
}

static void finish_record_if_last(void)
{
    for (const struct thread *thread = threads; thread; thread = thread->next)
        if (thread->alive)
            return;
    bodies_note_slots();
    record->state = RECORD_FINISHED;
}

static void end_threads_of(const struct process *process)
{
    for (struct thread *thread = threads; thread; thread = thread->next)
        if (thread->alive && thread->process == process) {
            counters_collect(thread);
            thread->alive = false;
            thread->in_cache = false;
        }
    finish_record_if_last();
}

static bool has_siblings(const struct thread *thread)
{
    for (const struct thread *other = threads; other; other = other->next)
        if (other != thread && other->alive && other->process == thread->process)
            return true;
    return false;
}

/* The lock stays taken, which keeps the other threads still, unless another process needs it. */
static void end_process(struct thread *thread)
{
    bool shared;

    engine_lock();
    shared = shares_memory_with_another_process(thread);
    if (has_siblings(thread))
        world_stop();
    thread->process->ending = true;
    end_threads_of(thread->process);
    pmu_end_process(thread->process->pid);
    if (shared)
        engine_unlock();
}

void die_of_signal(struct thread *thread, int signal)
{
    const uint64_t others = ~SIGNAL_BIT(signal);

    end_process(thread);
    sys(rt_sigaction, signal, &(struct action){.handler = HANDLER_DEFAULT}, NULL, sizeof others);
    sys(rt_sigprocmask, SIG_SETMASK, &others, NULL, sizeof others);
    sys(tgkill, thread->process->pid, thread->tid, signal);
    /* The first process of a PID namespace cannot signal itself to death. */
    for (;;)
        sys(exit_group, 128 + signal);
}

long handle_exit(struct call *call)
{
    static _Atomic uint32_t unwatched;
    const uint64_t everything = UINT64_MAX;
    struct thread *thread = call->thread;

    if (!block_everything())
        return SYSCALL_NOT_MADE;
    /* The engine's last reads of the program's memory may still fault. */
    sys(rt_sigprocmask, SIG_UNBLOCK, &(uint64_t){FAULT_SIGNALS}, NULL, sizeof everything);
    if (call->number == SYS_exit_group) {
        end_process(thread);
    } else {
        engine_lock();
        thread->alive = false;
        finish_record_if_last();
        engine_unlock();
    }
    sys(rt_sigprocmask, SIG_SETMASK, &everything, NULL, sizeof everything);
    /* The parent of a vfork frees the thread itself, as it also must after an exec. */
    exit_thread(thread->vforked ? &unwatched : &thread->in_use, call->number,
                (long)call->arguments[0]);
}
