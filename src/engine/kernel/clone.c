/* New threads and processes. One that shares memory shares the engine, with a thread of its own.
 * One that does not starts an empty cache and a record of its own. */
#include <linux/sched.h>
#include <sys/mman.h>

#include "engine/core/recorder.h"
#include "engine/kernel/exit.h"
#include "engine/kernel/program_memory.h"
#include "engine/kernel/signals.h"
#include "engine/kernel/syscalls.h"
#include "engine/pmu/counter.h"
#include "engine/pmu/process.h"
#include "engine/translate/rseq.h"
#include "engine/translate/world.h"

/* The call as the kernel is to get it. */
struct clone_request {
    long number;
    uint64_t arguments[6];
    union {
        struct clone_args fields;
        uint8_t bytes[PAGE_BYTES];
    } extended;
    uint64_t flags;
    uint64_t sp; /* the child's own, or 0 for the parent's */
};

static long read_request(const struct call *call, struct clone_request *request)
{
    const struct clone_args *fields = &request->extended.fields;

    request->number = call->number == SYS_clone3 ? SYS_clone3 : SYS_clone;
    memcpy(request->arguments, call->arguments, sizeof call->arguments);
    if (call->number == SYS_fork || call->number == SYS_vfork) {
        request->arguments[0] = SIGCHLD | (call->number == SYS_vfork ? CLONE_VM | CLONE_VFORK : 0);
        request->arguments[1] = 0;
    }
    if (call->number != SYS_clone3) {
        request->flags = (uint32_t)request->arguments[0];
        request->sp = request->arguments[1];
        return 0;
    }
    /* The kernel refuses these, and knows best with which error. */
    if (call->arguments[1] < CLONE_ARGS_SIZE_VER0 || call->arguments[1] > PAGE_BYTES ||
        !read_program(&request->extended, call->arguments[0], call->arguments[1]) ||
        !fields->stack != !fields->stack_size)
        return pass_on(call);
    request->arguments[0] = (uint64_t)&request->extended;
    request->flags = fields->flags;
    request->sp = fields->stack + fields->stack_size;
    return 0;
}

/* With NULL, the child stays on its copy of the stack that the engine is using. */
static void set_engine_stack(struct clone_request *request, const struct thread *child)
{
    if (request->number == SYS_clone) {
        request->arguments[1] = child ? (uint64_t)child->engine_stack : 0;
    } else {
        request->extended.fields.stack_size = child ? ENGINE_STACK_SIZE : 0;
        request->extended.fields.stack =
            child ? (uint64_t)child->engine_stack - ENGINE_STACK_SIZE : 0;
    }
}

static long fork_process(struct thread *thread, struct clone_request *request)
{
    const uint64_t *a = request->arguments;
    struct process *process = thread->process;
    long result;

    set_engine_stack(request, NULL);
    engine_lock();
    rseq_withdraw(thread);
    pmu_before_fork();
    ledger->starting++;
    result =
        raw_syscall(request->number, (long)a[0], (long)a[1], (long)a[2], (long)a[3], (long)a[4], 0);
    if (result == 0) {
        process->pid = (int)sys(getpid);
        process->traced = false;
        thread->vforked = false;
        thread->postponed.si_signo = 0;
        thread_become_only(thread);
        if (request->flags & CLONE_CLEAR_SIGHAND)
            signals_reset_handlers(process);
        if (request->sp)
            thread->registers[RSP] = request->sp;
        world_begin();
    }
    pmu_after_fork(thread, result);
    if (result <= 0)
        ledger->starting--;
    engine_unlock();
    return result;
}

static bool is_in_use(const struct process *process)
{
    for (const struct thread *thread = threads; thread; thread = thread->next)
        if (thread->in_use && thread->process &&
            (thread->process == process || thread->process->actions == process->own_actions))
            return true;
    return false;
}

static struct process *process_like(struct process *parent, uint64_t flags)
{
    static struct process *made;
    struct process *process = made;

    while (process && is_in_use(process))
        process = process->next;
    if (!process) {
        process = allocate_forever(sizeof *process);
        process->next = made;
        made = process;
    }
    process->ending = process->traced = false;
    process->actions = flags & CLONE_SIGHAND ? parent->actions : process->own_actions;
    memcpy(process->own_actions, parent->actions, sizeof process->own_actions);
    return process;
}

static struct thread *thread_like(const struct thread *parent, const struct clone_request *request)
{
    struct thread *child = thread_claim();

    if (!child)
        return NULL;
    child->process = request->flags & CLONE_THREAD ? parent->process
                                                   : process_like(parent->process, request->flags);
    child->vforked = request->flags & CLONE_VFORK;
    child->clears_handlers = request->flags & CLONE_CLEAR_SIGHAND;
    child->blocked = parent->blocked;
    child->lineage = parent->lineage;
    if (child->vforked)
        child->signal_stack = parent->signal_stack;
    child->attachments = parent->attachments;
    counters_pass_on(child, request->flags & CLONE_THREAD);
    child->pc = parent->pc;
    child->flags = parent->flags;
    memcpy(child->registers, parent->registers, sizeof child->registers);
    if (request->sp)
        child->registers[RSP] = request->sp;
    finish_syscall(child, 0);
    return child;
}

void thread_main(struct thread *thread)
{
    thread_attach(thread);
    engine_lock();
    thread->process->pid = (int)sys(getpid);
    if (thread->clears_handlers)
        signals_reset_handlers(thread->process);
    world_join(thread);
    engine_unlock();
    unblock_as_before(thread);
    run_dispatcher();
}

/* The child never started, or has left this memory by exit, exec or a signal. */
static void release(struct thread *child)
{
    child->in_cache = false;
    engine_lock();
    thread_settle(child);
    if (child->exec_memory)
        sys(munmap, child->exec_memory, child->exec_memory_size);
    child->alive = false;
    child->in_use = 0;
    engine_unlock();
}

static long clone_in_same_memory(struct thread *thread, struct clone_request *request)
{
    struct thread *child;
    long result;

    engine_lock();
    child = thread_like(thread, request);
    engine_unlock();
    if (!child)
        return -EAGAIN;
    set_engine_stack(request, child);
    result = clone_thread(request->number, request->arguments, child);
    if (result < 0 || (request->flags & CLONE_VFORK))
        release(child);
    return result;
}

long handle_clone(struct call *call)
{
    struct clone_request request = {0};
    long result = read_request(call, &request);

    if (result)
        return result;
    /* The child can take no signal until it has a signal stack and counters. */
    if (!block_everything())
        return SYSCALL_NOT_MADE;
    result = request.flags & CLONE_VM ? clone_in_same_memory(call->thread, &request)
                                      : fork_process(call->thread, &request);
    unblock_as_before(call->thread);
    return result;
}
