#include <fcntl.h>
#include <linux/sched.h>
#include <sched.h>
#include <spawn.h>

#include "cases.h"

/* What the children that exec run. */
static void child(void)
{
    call_leaf(1000);
}

static char **child_command(void)
{
    static char *command[] = {NULL, "child", NULL};

    command[0] = arguments[0];
    return command;
}

static _Noreturn void exec_child(void)
{
    execv(arguments[0], child_command());
    _exit(127);
}

static pid_t fork_leaves(long times)
{
    pid_t pid = fork();

    if (pid == 0) {
        call_leaf(times);
        _exit(0);
    }
    return pid;
}

static void *work(void *times)
{
    return (void *)call_leaf((long)times);
}

static void whole_family(void)
{
    pthread_t threads[4];

    for (size_t i = 0; i < LENGTH(threads); i++)
        threads[i] = start_thread(work, (void *)size_or(1000000));
    CHECK(reap(fork_leaves(1000)) == 0);

    pid_t pid = fork();
    if (pid == 0)
        exec_child();
    CHECK(reap(pid) == 0);
    for (size_t i = 0; i < LENGTH(threads); i++)
        printf("%ld\n", (long)join(threads[i]));
}

static void many_children(void)
{
    call_leaf(5000);
    for (long i = 0; i < size_or(100); i++)
        CHECK(reap(fork_leaves(10)) == 0);
}

static void with_vfork(void)
{
    static volatile long shared;
    pid_t pid = vfork(); /* NOLINT(*vfork*) */

    if (pid == 0) {
        shared = call_leaf(2000); /* NOLINT(*Vfork) */
        exec_child();
    }
    printf("%ld, status %d\n", shared, reap(pid));
}

#ifdef __x86_64__
/* As Go starts a command: the child runs on its parent's stack. */
static void clone_with_null_stack(void)
{
    static volatile long shared;
    long result = SYS_clone;

    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(CLONE_VM | CLONE_VFORK | SIGCHLD), "S"(0)
                     : "rcx", "r11", "memory");
    if (result == 0) {
        shared = call_leaf(2000);
        exec_child();
    }
    printf("%ld, status %d\n", shared, reap((pid_t)result));
}
#endif

static int exit_with_9(void *times)
{
    call_leaf((long)times);
    return 9;
}

static void clone_with_own_stack(void)
{
    char *top = (char *)map_pages(16, PROT_READ | PROT_WRITE) + 16 * (size_t)PAGE;

    printf("%d\n", reap(clone(exit_with_9, top, SIGCHLD, (void *)2000)));
    printf("%d\n", reap(clone(exit_with_9, top, CLONE_VM | SIGCHLD, (void *)2000)));
}

/* Where clone3 is missing, as in many containers, both attempts fall back. */
static void clone3_or_clone(struct clone_args *request)
{
    long pid = syscall(SYS_clone3, request, sizeof *request);

    if (pid < 0)
        pid = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (pid == 0)
        _exit(exit_with_9((void *)1000));
    printf("%d\n", reap((pid_t)pid));
}

static void clone3_falls_back(void)
{
    struct clone_args invalid = {.flags = CLONE_THREAD}, valid = {.exit_signal = SIGCHLD};

    CHECK(syscall(SYS_clone3, &invalid, sizeof invalid) < 0);
    CHECK(syscall(SYS_clone3, NULL, sizeof invalid) < 0);
    CHECK(syscall(SYS_clone, CLONE_THREAD, 0, 0, 0, 0) < 0 && errno == EINVAL);
    clone3_or_clone(&invalid);
    clone3_or_clone(&valid);
}

static void spawn(void)
{
    pid_t pid;

    printf("missing: %d\n", posix_spawn(&pid, "/absent", NULL, NULL, child_command(), environ));
    CHECK(posix_spawn(&pid, arguments[0], NULL, NULL, child_command(), environ) == 0);
    printf("%d\n", reap(pid));
}

static void failed_exec(void)
{
    char *huge = memset(calloc(1, 200000), 'x', 199999);
    int fd = open("text", O_WRONLY | O_CREAT | O_TRUNC, 0755);

    CHECK(write(fd, "text\n", 5) == 5 && close(fd) == 0);
    CHECK(execv("/absent", child_command()) < 0 && errno == ENOENT);
    CHECK(execv("/", child_command()) < 0 && errno == EACCES);
    CHECK(execv("text", child_command()) < 0 && errno == ENOEXEC);
    CHECK(execl(arguments[0], huge, NULL) < 0 && errno == E2BIG);
    free(huge);
    child();
}

static void *exec_in_thread(void *unused)
{
    (void)unused;
    call_leaf(2000);
    exec_child();
}

static void exec_from_thread(void)
{
    call_leaf(2000);
    join(start_thread(exec_in_thread, NULL));
}

static void exec_by_descriptor(void)
{
    fexecve(open(arguments[0], O_RDONLY | O_CLOEXEC), child_command(), environ);
    CHECK(false);
}

static void killed_child(void)
{
    pid_t pid = fork();

    if (pid == 0) {
        call_leaf(5000);
        raise(SIGKILL);
    }
    printf("%d\n", reap(pid));
    CHECK(wait(NULL) < 0 && errno == ECHILD);
}

/* Once the file "go" appears, the daemon runs new code, forks, execs, and makes the file "done". */
static void leave_daemon(void)
{
    CHECK(daemon(1, 0) == 0);
    for (int tries = 0; access("go", F_OK) != 0; tries++) {
        CHECK(tries < 6000);
        usleep(10000);
    }
    CHECK(reap(fork_leaves(5000)) == 0);
    execlp("touch", "touch", "done", NULL);
}

MAIN(CASE(child), CASE(whole_family), CASE(many_children), CASE(with_vfork),
     X86_CASE(clone_with_null_stack), CASE(clone_with_own_stack), CASE(clone3_falls_back),
     CASE(spawn), CASE(failed_exec), CASE(exec_from_thread), CASE(exec_by_descriptor),
     CASE(killed_child), CASE(leave_daemon))
