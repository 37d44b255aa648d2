/* Counts a command by ptrace single-stepping: thousands of times slower than the translator, but
 * the processor itself runs every instruction where it lies, so this is the oracle. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "collect/count.h"
#include "collect/launch.h"
#include "collect/step_thread.h"

#define TRACE_OPTIONS                                                                              \
    (PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |       \
     PTRACE_O_TRACECLONE | PTRACE_O_EXITKILL)

struct stepper {
    struct step_sites sites;
    struct step_thread *threads;
    struct profile *profile;
    struct error *error;
    pid_t program;
    pid_t last_turn; /* see await_event */
    int wait_status;
    bool ended;     /* the program has; whatever outlives it is let go */
    bool left_some; /* something did outlive it */
    bool let_go;    /* a thread could not be stepped */
    bool failed;
};

static struct step_thread *find_thread(const struct stepper *stepper, pid_t tid)
{
    struct step_thread *thread = stepper->threads;

    while (thread && thread->space.tid != tid)
        thread = thread->next;
    return thread;
}

static struct step_thread *add_thread(struct stepper *stepper, pid_t tid)
{
    struct step_thread *thread = xcalloc(1, sizeof *thread);

    *thread = (struct step_thread){
        .next = stepper->threads, .sites = &stepper->sites, .mask_unknown = true};
    stepper->threads = thread;
    if (!step_space_open(&thread->space, tid) && errno != ESRCH && errno != ENOENT) {
        fail(stepper->error, "--step cannot read the memory of process %d: %s; count without it",
             tid, strerror(errno));
        stepper->failed = true;
    }
    thread->cpu = step_cpu_new(tid, thread->space.memory_fd);
    return thread;
}

static void remove_thread(struct stepper *stepper, pid_t tid)
{
    struct step_thread *thread = find_thread(stepper, tid), **link = &stepper->threads;

    if (!thread)
        return;
    while (*link != thread)
        link = &(*link)->next;
    *link = thread->next;
    count_builder_add_thread(stepper->sites.builder, thread->space.pid, tid, thread->instructions);
    step_space_close(&thread->space);
    free(thread->cpu);
    free(thread);
}

static pid_t event_tid(pid_t tid)
{
    unsigned long message = 0;

    ptrace(PTRACE_GETEVENTMSG, tid, 0, &message);
    return (pid_t)message;
}

/* Whichever thread called exec, it comes back with the process's own id. */
static struct step_thread *follow_exec(struct stepper *stepper, pid_t tid)
{
    remove_thread(stepper, event_tid(tid));
    remove_thread(stepper, tid);

    struct step_thread *thread = add_thread(stepper, tid);
    thread->in_system_call = true;
    return thread;
}

/* A child may stop, and even end, before its parent says that it was born. */
static void expect_child(struct stepper *stepper, pid_t tid)
{
    siginfo_t info;

    if (!find_thread(stepper, tid) &&
        waitid(P_PID, (id_t)tid, &info, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) == 0)
        add_thread(stepper, tid);
}

static bool is_group_stop(int status)
{
    return status >> 16 == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP;
}

static void stay_stopped(const struct stepper *stepper, pid_t tid, int signal_number)
{
    ptrace(PTRACE_LISTEN, tid, 0, 0);
    /* Whoever sent SIGSTOP to the program alone will not continue us, and it needs us to run. */
    if (tid == stepper->program && signal_number != SIGSTOP)
        launch_mirror_stop(signal_number);
}

/* A thread that would go round for ever if it were stepped is let go instead. */
static void resume(struct stepper *stepper, struct step_thread *thread, int signal_number)
{
    const char *obstacle = step_thread_resume(thread, signal_number);

    if (!obstacle)
        return;
    profile_warn(stepper->profile,
                 "--step cannot follow %s, so thread %d ran on uncounted from %#" PRIx64
                 "; use tare stat, or build with -march=armv8.1-a",
                 obstacle, thread->space.tid, thread->position.address);
    stepper->let_go = true;
    step_thread_detach(thread, 0);
    remove_thread(stepper, thread->space.tid);
}

static void handle_stop(struct stepper *stepper, pid_t tid, int status)
{
    int event = status >> 16;
    struct step_thread *thread =
        event == PTRACE_EVENT_EXEC ? follow_exec(stepper, tid) : find_thread(stepper, tid);

    if (!thread)
        thread = add_thread(stepper, tid);
    if (event == PTRACE_EVENT_FORK || event == PTRACE_EVENT_VFORK || event == PTRACE_EVENT_CLONE)
        expect_child(stepper, event_tid(tid));
    /* A step's trap may be queued behind this stop, and must not outlast the tracing. */
    bool trap_may_follow = thread->stepping && event == PTRACE_EVENT_STOP;
    int signal_number = trap_may_follow ? 0 : step_thread_stopped(thread, status, stepper->error);

    if (signal_number < 0) {
        stepper->failed = true;
    } else if (is_group_stop(status) && !stepper->ended) {
        stay_stopped(stepper, tid, WSTOPSIG(status));
    } else if (trap_may_follow) {
        ptrace(PTRACE_SINGLESTEP, tid, 0, 0);
    } else if (stepper->ended) {
        step_thread_detach(thread, signal_number);
        remove_thread(stepper, tid);
        stepper->left_some = true;
    } else {
        resume(stepper, thread, signal_number);
    }
}

static void handle_end(struct stepper *stepper, pid_t tid, int status)
{
    remove_thread(stepper, tid);
    if (tid != stepper->program)
        return;
    stepper->wait_status = status;
    stepper->ended = true;
    for (struct step_thread *thread = stepper->threads; thread; thread = thread->next)
        ptrace(PTRACE_INTERRUPT, thread->space.tid, 0, 0);
}

/* The kernel reports the newest thread first. On a single processor that one has always stopped
 * again by then, and if it spins, whoever it waits for would never run. So threads take turns. */
static pid_t await_event(struct stepper *stepper, int *status)
{
    if (stepper->threads && stepper->threads->next) {
        const struct step_thread *last = find_thread(stepper, stepper->last_turn);

        stepper->last_turn = (last && last->next ? last->next : stepper->threads)->space.tid;
        if (waitpid(stepper->last_turn, status, __WALL | WNOHANG) > 0)
            return stepper->last_turn;
    }
    return waitpid(-1, status, __WALL);
}

static void follow(struct stepper *stepper)
{
    while (!stepper->failed && (!stepper->ended || stepper->threads)) {
        int status;
        pid_t tid = await_event(stepper, &status);

        if (tid > 0 && WIFSTOPPED(status))
            handle_stop(stepper, tid, status);
        else if (tid > 0)
            handle_end(stepper, tid, status);
        else if (errno != EINTR)
            break;
    }
    while (stepper->threads) {
        kill(stepper->threads->space.pid, SIGKILL);
        remove_thread(stepper, stepper->threads->space.tid);
    }
}

/* Lets the child run up to the exec, uncounted. Its exit status is the errno if that fails. */
static bool await_exec(struct stepper *stepper, const char *path)
{
    int status = 0;

    while (waitpid(stepper->program, &status, 0) > 0 && WIFSTOPPED(status)) {
        if (status >> 16 == PTRACE_EVENT_EXEC) {
            handle_stop(stepper, stepper->program, status);
            return true;
        }
        ptrace(PTRACE_CONT, stepper->program, 0, status >> 16 ? 0 : WSTOPSIG(status));
    }
    fail(stepper->error, "cannot run %s: %s", path,
         WIFEXITED(status) ? strerror(WEXITSTATUS(status)) : strsignal(WTERMSIG(status)));
    stepper->error->status = LAUNCH_NOT_EXECUTABLE;
    return false;
}

static _Noreturn void exec_once_traced(const int gate[2], const char *path, char *const *command)
{
    char go;

    close(gate[1]);
    if (read(gate[0], &go, 1) == 1)
        execv(path, command);
    _exit(errno);
}

static bool attach(struct stepper *stepper, int gate)
{
    sigset_t child_signal;

    /* Every step raises one, and the launcher's handler would take our wait statuses. */
    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_signal, NULL);
    if (ptrace(PTRACE_SEIZE, stepper->program, 0, TRACE_OPTIONS) == 0 && write(gate, "", 1) == 1)
        return true;
    fail(stepper->error,
         "--step needs ptrace, which is refused here: %s; count without --step, which needs none",
         strerror(errno));
    kill(stepper->program, SIGKILL);
    waitpid(stepper->program, NULL, 0);
    return false;
}

static bool run(struct stepper *stepper, const char *path, char *const *command)
{
    int gate[2];

    if (pipe2(gate, O_CLOEXEC) != 0)
        return fail(stepper->error, "cannot make a pipe: %s; check ulimit -n", strerror(errno));
    stepper->program = launch_fork(stepper->error);
    if (stepper->program == 0)
        exec_once_traced(gate, path, command);

    bool started = stepper->program > 0 && attach(stepper, gate[1]) && await_exec(stepper, path);
    close(gate[0]);
    close(gate[1]);
    if (started)
        follow(stepper);
    if (stepper->program > 0)
        launch_finish(stepper->wait_status, stepper->profile);
    return started && !stepper->failed;
}

bool count_stepped(const struct count_options *options, struct profile *profile,
                   struct error *error)
{
    struct stepper stepper = {.profile = profile, .error = error};
    char *path = launch_find_countable(options->command[0], error);

    if (!path)
        return false;
    step_sites_init(&stepper.sites, count_builder_new(profile));
    error->status = 0;
    bool counted = run(&stepper, path, options->command);
    step_sites_finish(&stepper.sites);
    count_builder_finish(stepper.sites.builder);
    free(path);
    if (stepper.left_some)
        profile_warn(profile, "some processes outlived the command, and are counted only until "
                              "it ended");
    if (stepper.sites.uncertain)
        profile_warn(profile, "threads raced between an exclusive load and its store, so the "
                              "counts of that loop may be off by a few instructions");
    profile->partial |= stepper.let_go;
    if (!counted && !error->status)
        error->status = LAUNCH_OWN_FAILURE;
    return counted;
}
