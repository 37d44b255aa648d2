/* Samples where perf_event_open is refused: at each tick, stops the threads that are running, notes
 * where they are, and lets them go on. Sleeping threads are left alone. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "collect/launch.h"
#include "collect/sample_mend.h"
#include "collect/sample_target.h"

#define TRACE_OPTIONS                                                                              \
    (PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |       \
     PTRACE_O_TRACECLONE)
#define SYSTEM_CALL_STOP (SIGTRAP | 0x80)
#define MAP_LIFETIME_NS 50000000 /* a library may be replaced by another at the same address */
#define LONGEST_WAIT_NS 50000000
#define PATIENCE_NS 1000000000 /* for the last stops and transfers, once sampling is over */

struct thread {
    pid_t pid, tid;
    bool interrupted; /* and not yet stopped for it */
    bool job_stopped; /* its next EINTR is one that it would get natively */
    bool faulting;    /* it had page faults between the last two ticks */
    uint64_t faults, cpu_ns, map_read_ns;
    struct traced_call call;
    struct mend mend;
};

struct tracer {
    struct sample_target *target;
    struct sample_store *store;
    struct error *error;
    uint64_t period_ns;
    ARRAY(struct thread) threads;
    bool attached, running_program, leaving;
    bool backlog; /* more stops may be waiting, whose signals were merged */
};

static struct thread *find_thread(const struct tracer *tracer, pid_t tid)
{
    array_each (thread, &tracer->threads)
        if (thread->tid == tid)
            return thread;
    return NULL;
}

static struct thread *add_thread(struct tracer *tracer, pid_t tid)
{
    array_push(&tracer->threads, (struct thread){process_of_thread(tid), .tid = tid});
    return array_last(&tracer->threads);
}

static void remove_thread(struct tracer *tracer, pid_t tid)
{
    struct thread *thread = find_thread(tracer, tid);

    if (!thread)
        return;
    mend_free(&thread->mend);
    *thread = tracer->threads.items[--tracer->threads.count];
}

/* Whichever thread called exec, it comes back with the process's own id. */
static void follow_exec(struct tracer *tracer, pid_t pid)
{
    unsigned long former = 0;

    ptrace(PTRACE_GETEVENTMSG, pid, 0, &former);
    remove_thread(tracer, (pid_t)former);
    remove_thread(tracer, pid);
    store_read_process(tracer->store, pid);
    tracer->running_program = true;
}

static void take_sample(struct tracer *tracer, struct thread *thread, uint64_t address,
                        uint64_t weight)
{
    struct code_map *map = store_map(tracer->store, thread->pid);
    uint64_t now = monotonic_ns();

    if (now - thread->map_read_ns > MAP_LIFETIME_NS || !code_map_find(map, address)) {
        code_map_read(map, thread->tid);
        thread->map_read_ns = now;
    }
    store_sample(tracer->store, thread->pid, address,
                 (struct timed_sample){now - tracer->target->start_ns, .weight = weight});
}

/* The CPU time since the thread's last sample. Ticks are uneven, and a long call swallows many. */
static uint64_t time_to_account(const struct tracer *tracer, struct thread *thread)
{
    uint64_t before = thread->cpu_ns;

    thread->cpu_ns = thread_cpu_ns(thread->pid, thread->tid);
    return before && thread->cpu_ns > before ? thread->cpu_ns - before : tracer->period_ns;
}

/* A thread that was in a system call or a page fault was using no user time, so it gives no sample.
 */
static void sample_or_mend(struct tracer *tracer, struct thread *thread, bool may_sample)
{
    bool is_due = thread->interrupted && !tracer->leaving;
    uint64_t address;

    thread->interrupted = false;
    if (thread->mend.active)
        return;
    bool in_call = traced_call_get(thread->tid, &thread->call, &address);
    uint64_t weight = is_due ? time_to_account(tracer, thread) : 0;

    if (in_call)
        mend_begin(&thread->mend, thread->tid, &thread->call);
    else if (address && may_sample && is_due &&
             !(thread->faulting && traced_thread_retries(thread->tid)))
        take_sample(tracer, thread, address, weight);
}

static void handle_call_stop(struct tracer *tracer, struct thread *thread)
{
    struct __ptrace_syscall_info info = {0};

    ptrace(PTRACE_GET_SYSCALL_INFO, thread->tid, sizeof info, &info);
    if (info.op == PTRACE_SYSCALL_INFO_ENTRY && thread->mend.active) {
        thread->mend.entered = true;
    } else if (info.op == PTRACE_SYSCALL_INFO_ENTRY) {
        thread->call =
            (struct traced_call){info.entry.nr, .return_address = info.instruction_pointer};
        memcpy(thread->call.arguments, info.entry.args, sizeof thread->call.arguments);
    } else if (thread->mend.active && thread->mend.entered) {
        mend_exited(&thread->mend, thread->tid, info.exit.rval);
    } else if (thread->interrupted) {
        /* Any stop answers an interruption. */
        sample_or_mend(tracer, thread, false);
    }
}

/* Untraced, such a signal would have been dropped without waking anyone. */
static bool is_ignored(pid_t tid, int number)
{
    unsigned long long ignored = 0, caught = 0, bit = 1ULL << (number - 1);
    char path[64], line[256];

    snprintf(path, sizeof path, "/proc/%d/status", tid);
    FILE *status = fopen(path, "re");
    if (!status)
        return false;
    while (fgets(line, sizeof line, status) && sscanf(line, "SigCgt: %llx", &caught) != 1)
        sscanf(line, "SigIgn: %llx", &ignored);
    fclose(status);
    return ignored & bit || (!(caught & bit) && (number == SIGCHLD || number == SIGWINCH ||
                                                 number == SIGURG || number == SIGCONT));
}

static void handle_signal(struct tracer *tracer, struct thread *thread, int number)
{
    if (is_ignored(thread->tid, number) && !thread->job_stopped)
        sample_or_mend(tracer, thread, false);
    else
        mend_give_up(&thread->mend, thread->tid);
    thread->interrupted = thread->job_stopped = false;
}

static void stay_stopped(const struct tracer *tracer, struct thread *thread, int number)
{
    mend_give_up(&thread->mend, thread->tid);
    thread->interrupted = false;
    thread->job_stopped = true;
    ptrace(PTRACE_LISTEN, thread->tid, 0, 0);
    /* Whoever sent SIGSTOP to the program alone will not continue us, and it needs us to run. */
    if (thread->tid == tracer->target->child && number != SIGSTOP)
        launch_mirror_stop(number);
}

static void handle_stop(struct tracer *tracer, pid_t tid, int status)
{
    int event = status >> 16, number = WSTOPSIG(status), due = 0;

    if (event == PTRACE_EVENT_EXEC)
        follow_exec(tracer, tid);
    struct thread *thread = find_thread(tracer, tid);
    if (!thread)
        thread = add_thread(tracer, tid);
    if (event == PTRACE_EVENT_STOP && number != SIGTRAP) {
        stay_stopped(tracer, thread, number);
        return;
    }
    if (event == PTRACE_EVENT_STOP && !thread->job_stopped)
        sample_or_mend(tracer, thread, thread->interrupted);
    else if (event)
        thread->interrupted = false;
    else if (number == SYSTEM_CALL_STOP)
        handle_call_stop(tracer, thread);
    else
        handle_signal(tracer, thread, due = number);
    ptrace(traced_calls_need_stops || thread->mend.active ? PTRACE_SYSCALL : PTRACE_CONT, tid, 0,
           due);
}

static void handle_news(struct tracer *tracer, uint64_t until_ns)
{
    uint64_t now = monotonic_ns(), wait_ns = until_ns > now ? until_ns - now : 0;
    sigset_t child_signal;
    int status;

    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    if (!tracer->backlog)
        sigtimedwait(&child_signal, NULL,
                     &(struct timespec){.tv_nsec = (long)MIN(wait_ns, LONGEST_WAIT_NS)});
    pid_t tid = target_wait(tracer->target, -1, &status, WNOHANG | __WALL | __WNOTHREAD);
    tracer->backlog = tid > 0;
    if (tid > 0 && WIFSTOPPED(status))
        handle_stop(tracer, tid, status);
    else if (tid > 0)
        remove_thread(tracer, tid);
}

static void interrupt_running(struct tracer *tracer)
{
    array_each (thread, &tracer->threads) {
        if (thread->interrupted || thread->mend.active)
            continue;
        struct thread_status status = thread_status(thread->pid, thread->tid);

        if (status.state != 'R')
            continue;
        store_note_processor(tracer->store, status.processor);
        thread->faulting = status.faults != thread->faults;
        thread->faults = status.faults;
        thread->job_stopped = false;
        thread->interrupted = ptrace(PTRACE_INTERRUPT, thread->tid, 0, 0) == 0;
    }
}

/* Uneven, so that ticks cannot fall in step with a loop of the program's. */
static uint64_t next_tick(const struct tracer *tracer)
{
    uint64_t now = monotonic_ns();

    return now + tracer->period_ns / 2 + hash_bytes(&now, sizeof now, 0) % tracer->period_ns;
}

static bool is_settled(const struct tracer *tracer)
{
    array_each (thread, &tracer->threads)
        if ((thread->interrupted || mend_needs_tracer(&thread->mend)) &&
            !strchr("ZX", thread_status(thread->pid, thread->tid).state))
            return false;
    return true;
}

static void settle(struct tracer *tracer)
{
    uint64_t deadline = monotonic_ns() + PATIENCE_NS;

    while (!is_settled(tracer) && monotonic_ns() < deadline)
        handle_news(tracer, deadline);
}

/* A transfer that is still blocked has to come back short, but with the right count. */
static void leave(struct tracer *tracer)
{
    tracer->leaving = true;
    settle(tracer);
    array_each (thread, &tracer->threads)
        if (mend_needs_tracer(&thread->mend))
            ptrace(PTRACE_INTERRUPT, thread->tid, 0, 0);
    settle(tracer);
    array_each (thread, &tracer->threads)
        mend_free(&thread->mend);
}

/* Threads that a seized one starts are traced already, but those of the others are not. */
static bool seize_all(struct tracer *tracer)
{
    int cause = ESRCH;

    for (size_t before = SIZE_MAX; before != tracer->threads.count;) {
        tid_array tids = target_threads(tracer->target);

        before = tracer->threads.count;
        array_each (tid, &tids) {
            if (find_thread(tracer, *tid))
                continue;
            if (ptrace(PTRACE_SEIZE, *tid, 0, TRACE_OPTIONS) == 0)
                add_thread(tracer, *tid);
            else
                cause = errno;
        }
        array_free(&tids);
    }
    return tracer->threads.count ||
           fail(tracer->error, "ptrace is refused (%s): %s", strerror(cause),
                tracer->target->attached
                    ? "be the process's owner or root, with kernel.yama.ptrace_scope=0 and no "
                      "debugger on it, or start the program under tare"
                    : "allow it in the container (docker run --cap-add SYS_PTRACE), or use tare "
                      "count, which needs neither");
}

static void *trace(void *context)
{
    struct tracer *tracer = context;
    struct sample_target *target = tracer->target;

    tracer->attached = seize_all(tracer);
    if (!tracer->attached)
        return NULL;
    target->traced = !target->attached;
    tracer->running_program = target->attached;
    if (target->attached)
        store_read_process(tracer->store, target->pid);
    target_release(target);
    while (!target_has_ended(target)) {
        uint64_t tick = next_tick(tracer);

        while (monotonic_ns() < tick && !target->end_ns)
            handle_news(tracer, tick);
        if (tracer->running_program && !target->end_ns)
            interrupt_running(tracer);
    }
    leave(tracer);
    return NULL;
}

/* Detaching needs a stop, which would wake sleepers with EINTR. A tracer's end lets all of them go
 * without one, so the tracer is a thread. */
bool sample_by_ptrace(struct sample_target *target, struct sample_store *store, size_t frequency,
                      struct error *error)
{
    struct tracer tracer = {target, store, error, .period_ns = NS_PER_SECOND / frequency};
    pthread_t thread;
    int cause = pthread_create(&thread, NULL, trace, &tracer);

    if (cause)
        return fail(error, "cannot start a thread: %s; check ulimit -u", strerror(cause));
    pthread_join(thread, NULL);
    array_free(&tracer.threads);
    return tracer.attached;
}
