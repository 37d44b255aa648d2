/* Makes tare stand in for the program while it runs: to a shell or a supervisor, signalling tare
 * is signalling the program, and the program stopping is tare stopping. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/raw_syscall.h"
#include "collect/launch.h"
#include "collect/launch_witness.h"

static const int relayed[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2,
                              SIGALRM, SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGWINCH};

#define RELAYED_COUNT (sizeof relayed / sizeof *relayed)

/* libc's sigaction refuses the two signals that it takes over once there is a thread. */
struct kernel_action {
    void (*handler)(int);
    uint64_t flags, restorer, mask;
};

static sigset_t inherited_mask;
static bool inherited_ignored[NSIG];

static struct {
    sigset_t mask;
    struct sigaction relayed[RELAYED_COUNT], child;
} before_launch;

static pid_t program, witness;
static const int *streams;

/* Runs before main, which may ignore signals or open files. */
__attribute__((constructor)) static void note_inheritance(void)
{
    sigprocmask(SIG_SETMASK, NULL, &inherited_mask);
    for (int number = 1; number < NSIG; number++) {
        struct kernel_action action = {SIG_DFL, 0, 0, 0};

        sys(rt_sigaction, number, NULL, &action, sizeof action.mask);
        inherited_ignored[number] = action.handler == SIG_IGN;
    }
    /* Keep our files off a closed standard descriptor. The stand-in cannot be read or written,
     * and exec closes it again. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/", O_PATH | O_CLOEXEC);
}

static void restore_inheritance(void)
{
    for (int number = 1; number < NSIG; number++) {
        struct kernel_action action = {.handler = inherited_ignored[number] ? SIG_IGN : SIG_DFL};

        sys(rt_sigaction, number, &action, NULL, sizeof action.mask);
    }
    sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
}

/* Once the program is reaped, its pid may be another process's. */
static bool program_is_unreaped(void)
{
    siginfo_t info;

    return waitid(P_PID, (id_t)program, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

static void relay(int number, siginfo_t *info, void *context)
{
    int saved_errno = errno;
    bool has_it = witness_received(number) && getpgid(program) == getpgrp();
    bool from_inside = info->si_code <= 0 && (info->si_pid == program || info->si_pid == witness);

    (void)context;
    if (!has_it && !from_inside && program_is_unreaped())
        kill(program, number);
    errno = saved_errno;
}

void launch_mirror_stop(int signal_number)
{
    struct sigaction stop = {.sa_handler = SIG_DFL}, previous;
    sigset_t others, mask;

    sigfillset(&others);
    sigprocmask(SIG_SETMASK, &others, &mask);
    bool replaced = sigaction(signal_number, &stop, &previous) == 0;
    witness_watch_program(true);
    /* Raised while blocked, it merges with one that is already pending: we stop only once. */
    raise(signal_number);
    sigdelset(&others, signal_number);
    sigprocmask(SIG_SETMASK, &others, NULL);
    witness_watch_program(false);
    if (replaced)
        sigaction(signal_number, &previous, NULL);
    sigprocmask(SIG_SETMASK, &mask, NULL);
}

static void child_changed(int number, siginfo_t *info, void *context)
{
    int saved_errno = errno;
    siginfo_t stop = {0};

    (void)number, (void)info, (void)context;
    if (waitid(P_PID, (id_t)program, &stop, WSTOPPED | WNOHANG) == 0 && stop.si_pid == program)
        launch_mirror_stop(stop.si_status);
    errno = saved_errno;
}

static void install_handlers(void)
{
    struct sigaction action = {.sa_sigaction = relay, .sa_flags = SA_SIGINFO | SA_RESTART};

    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < RELAYED_COUNT; i++)
        sigaction(relayed[i], &action, &before_launch.relayed[i]);
    action.sa_sigaction = child_changed;
    sigaction(SIGCHLD, &action, &before_launch.child);
}

static void remove_handlers(void)
{
    sigprocmask(SIG_SETMASK, &before_launch.mask, NULL);
    for (size_t i = 0; i < RELAYED_COUNT; i++)
        sigaction(relayed[i], &before_launch.relayed[i], NULL);
    sigaction(SIGCHLD, &before_launch.child, NULL);
}

static void unblock_handled(void)
{
    sigset_t mask = before_launch.mask;

    for (size_t i = 0; i < RELAYED_COUNT; i++)
        sigdelset(&mask, relayed[i]);
    sigdelset(&mask, SIGCHLD);
    sigprocmask(SIG_SETMASK, &mask, NULL);
}

void launch_set_streams(const int *fds)
{
    streams = fds;
}

pid_t launch_fork(struct error *error)
{
    sigset_t all;

    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before_launch.mask);
    /* Before the fork: with SIGCHLD ignored, a quick child's status would be thrown away. */
    install_handlers();
    pid_t pid = fork();
    if (pid == 0) {
        for (int fd = STDIN_FILENO; streams && fd <= STDERR_FILENO; fd++)
            if (streams[fd] >= 0)
                dup2(streams[fd], fd);
        restore_inheritance();
        return 0;
    }
    program = pid;
    if (pid < 0) {
        fail(error, "cannot start a process: %s; check ulimit -u and free memory", strerror(errno));
        error->status = LAUNCH_OWN_FAILURE;
        remove_handlers();
        return -1;
    }
    witness = witness_start(pid);
    unblock_handled();
    return pid;
}

void launch_finish(int wait_status, struct profile *profile)
{
    profile->signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
    profile->exit_status = profile->signal ? 128 + profile->signal : WEXITSTATUS(wait_status);
    remove_handlers();
    witness_end();
}
