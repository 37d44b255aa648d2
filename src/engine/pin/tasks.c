/* Gives each new thread and process its own random stream, clock and id. */
#include <linux/sched.h>
#include <sys/wait.h>

#include "engine/kernel/program_memory.h"
#include "engine/pin/sources.h"

#define STARTING (-1)

static _Atomic int unreaped_children;

void task_register(uint16_t task, int id)
{
    ledger->pins.task_of_id[(uint32_t)id % PIN_KERNEL_IDS] = task;
    ledger->pins.tasks[task].id = id;
}

uint16_t task_with_id(long id)
{
    uint16_t task = id > 0 && id < PIN_KERNEL_IDS ? ledger->pins.task_of_id[id] : 0;

    return ledger->pins.tasks[task].id == id ? task : 0;
}

/* Starts from a place that the key gives, so that the choice does not depend on who came first. */
static uint16_t claim_task(uint64_t key)
{
    uint16_t task = (uint16_t)key;

    for (uint32_t tries = 0; tries < PIN_TASKS; tries++, task++) {
        int32_t id = ledger->pins.tasks[task].id;

        if (task > TASK_OF_PROGRAM && id != STARTING && (!id || sys(kill, id, 0) == -ESRCH) &&
            atomic_compare_exchange_strong(&ledger->pins.tasks[task].id, &id, STARTING))
            return task;
    }
    return 0;
}

static bool makes_thread(const struct call *call)
{
    uint64_t flags = call->number == SYS_clone ? call->arguments[0] : 0;

    if (call->number == SYS_clone3)
        read_program(&flags, call->arguments[0], sizeof flags);
    return flags & CLONE_THREAD;
}

/* The caller takes on the child's lineage during the call, so that the child copies it. */
long task_clone(struct call *call)
{
    struct thread *thread = call->thread;
    struct lineage parent = thread->lineage;
    uint64_t key = random_mix(random_mix(parent.key) + parent.children + 1);
    uint16_t task = claim_task(key);
    bool is_thread = makes_thread(call);
    long result;

    if (!task)
        return -EAGAIN;
    ledger->pins.tasks[task].elapsed = process_task(thread)->elapsed;
    ledger->pins.tasks[task].busy = 0;
    thread->lineage =
        (struct lineage){.key = key, .task = task, .process = is_thread ? parent.process : task};
    result = perform_call(call);
    if (result == 0) {
        unreaped_children = 0;
        return 0;
    }
    thread->lineage = parent;
    if (result < 0) {
        ledger->pins.tasks[task].id = 0;
        return result;
    }
    thread->lineage.children++;
    task_register(task, (int)result);
    if (is_thread)
        note_unpinned(UNPINNED_THREADS);
    else if (++unreaped_children > 1)
        note_unpinned(UNPINNED_CHILDREN);
    return result;
}

/* The child that a wait found dead, or 0. */
static long ended_child(const struct call *call, long result)
{
    siginfo_t info;
    int status = 0;

    if (call->number == SYS_wait4) {
        if (result > 0 && call->arguments[1])
            read_program(&status, call->arguments[1], sizeof status);
        return WIFEXITED(status) || WIFSIGNALED(status) ? result : 0;
    }
    if (result || !call->arguments[2] || !read_program(&info, call->arguments[2], sizeof info))
        return 0;
    return info.si_code >= CLD_EXITED && info.si_code <= CLD_DUMPED ? info.si_pid : 0;
}

/* Waiting for a child takes as long as the child did. */
long task_wait(struct call *call)
{
    long result = perform_call(call);
    uint16_t child = task_with_id(ended_child(call, result));
    uint64_t usage = call->arguments[call->number == SYS_wait4 ? 3 : 4];

    if (!child)
        return result;
    unreaped_children--;
    clock_advance_to(call->thread, ledger->pins.tasks[child].elapsed);
    if (pinned & PIN_CLOCK)
        clock_disguise_usage(usage, ledger->pins.tasks[child].busy);
    return result;
}
