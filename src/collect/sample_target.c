#include "collect/sample_target.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "collect/launch.h"

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP};
static volatile sig_atomic_t told_to_end;

/* Returns what follows the name in a stat file, which is empty if the file is gone. */
static const char *read_stat(const char *path, char *text, size_t size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, text, size - 1);

    if (fd >= 0)
        close(fd);
    text[length > 0 ? length : 0] = '\0';
    const char *name_end = strrchr(text, ')');
    return name_end && name_end[1] ? name_end + 2 : "";
}

struct thread_status thread_status(pid_t pid, pid_t tid)
{
    enum {
        STATE = 3,
        MINOR_FAULTS = 10,
        MAJOR_FAULTS = 12,
        PROCESSOR = 39
    };
    char path[64], text[1024];

    snprintf(path, sizeof path, "/proc/%d/task/%d/stat", pid, tid);
    const char *field = read_stat(path, text, sizeof text);
    struct thread_status status = {.state = *field};
    for (int number = STATE + 1; number <= PROCESSOR && (field = strchr(field, ' ')); number++) {
        field++;
        if (number == MINOR_FAULTS || number == MAJOR_FAULTS)
            status.faults += strtoull(field, NULL, 10);
        else if (number == PROCESSOR)
            status.processor = (int)strtol(field, NULL, 10);
    }
    return status;
}

uint64_t thread_cpu_ns(pid_t pid, pid_t tid)
{
    char path[64], text[128];

    snprintf(path, sizeof path, "/proc/%d/task/%d/schedstat", pid, tid);
    read_stat(path, text, sizeof text);
    return strtoull(text, NULL, 10);
}

/* Returns whether the process still runs. Its first thread may end before the others. */
static bool read_cpu_time(pid_t pid, struct cpu_time *cpu)
{
    char path[64], text[1024], state;
    double user, system, children_user, children_system, ticks = (double)sysconf(_SC_CLK_TCK);
    int threads;

    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    if (sscanf(read_stat(path, text, sizeof text),
               "%c %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %lf %lf %lf %lf %*s %*s %d", &state,
               &user, &system, &children_user, &children_system, &threads) != 6)
        return false;
    *cpu = (struct cpu_time){(user + children_user) / ticks, (system + children_system) / ticks};
    return (state != 'Z' && state != 'X') || threads > 1;
}

tid_array target_threads(const struct sample_target *target)
{
    tid_array tids = {0};
    char path[64];

    snprintf(path, sizeof path, "/proc/%d/task", target->pid);
    DIR *directory = opendir(path);
    if (!directory)
        return tids;
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (entry->d_name[0] != '.')
            array_push(&tids, (pid_t)strtol(entry->d_name, NULL, 10));
    closedir(directory);
    return tids;
}

static _Noreturn void exec_when_released(int gate, const char *path,
                                         const struct sample_options *options)
{
    char go;

    if (read(gate, &go, 1) == 1) {
        if (options->before_exec)
            options->before_exec(options->context);
        execvp(path, options->command);
        int cause = errno;
        send(gate, &cause, sizeof cause, MSG_NOSIGNAL);
    }
    _exit(LAUNCH_NOT_EXECUTABLE);
}

static bool start_child(struct sample_target *target, const struct sample_options *options,
                        struct error *error)
{
    int gate[2];

    target->path = launch_find(options->command[0], error);
    if (!target->path)
        return false;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) != 0)
        return fail(error, "cannot make a socket pair: %s; check ulimit -n", strerror(errno));
    target->child = launch_fork(error);
    if (target->child == 0) {
        close(gate[0]);
        exec_when_released(gate[1], target->path, options);
    }
    close(gate[1]);
    target->gate = gate[0];
    return target->child > 0;
}

static void note_ending_signal(int number)
{
    (void)number;
    told_to_end = 1;
}

/* Blocked between waits, a signal cannot slip in just before one. */
static void block_news(struct sample_target *target)
{
    sigset_t blocked;

    sigemptyset(&blocked);
    sigaddset(&blocked, SIGCHLD);
    sigprocmask(SIG_BLOCK, &blocked, &target->waiting_mask);
    if (target->child)
        return;
    signal(SIGCHLD, SIG_DFL);
    for (size_t i = 0; i < LENGTH(ending_signals); i++)
        signal(ending_signals[i], note_ending_signal);
}

static void free_target(struct sample_target *target)
{
    if (target->gate >= 0)
        close(target->gate);
    free(target->path);
}

bool target_open(struct sample_target *target, const struct sample_options *options,
                 struct error *error)
{
    *target = (struct sample_target){.attached = options->pid != 0, .gate = -1};
    if (target->attached) {
        target->pid = process_of_thread(options->pid);
        if (!read_cpu_time(target->pid, &target->cpu))
            return fail(error, "no running process has the id %d; find it with ps", options->pid);
    }
    if (options->command[0] && !start_child(target, options, error)) {
        free_target(target);
        return false;
    }
    if (!target->attached)
        target->pid = target->child;
    block_news(target);
    return true;
}

void target_release(struct sample_target *target)
{
    if (target->attached)
        read_cpu_time(target->pid, &target->cpu);
    target->cpu_before = target->cpu;
    target->start_ns = monotonic_ns();
    if (target->child)
        send(target->gate, "", 1, MSG_NOSIGNAL);
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static void note_end(struct sample_target *target)
{
    if (!target->end_ns)
        target->end_ns = monotonic_ns();
}

pid_t target_wait(struct sample_target *target, pid_t which, int *status, int flags)
{
    struct rusage usage;
    pid_t pid = wait4(which, status, flags, &usage);

    if (pid <= 0 || pid != target->child || WIFSTOPPED(*status))
        return pid;
    target->reaped = true;
    target->wait_status = *status;
    if (!target->attached)
        target->cpu = (struct cpu_time){seconds_of(usage.ru_utime), seconds_of(usage.ru_stime)};
    note_end(target);
    return pid;
}

bool target_has_ended(struct sample_target *target)
{
    int status;

    if (target->attached && !target->end_ns &&
        (!read_cpu_time(target->pid, &target->cpu) || told_to_end))
        note_end(target);
    if (target->child && !target->reaped && !target->traced)
        target_wait(target, target->child, &status, WNOHANG);
    return target->end_ns != 0;
}

bool target_close(struct sample_target *target, struct profile *profile, struct error *error)
{
    int cause = 0, status;

    if (target->child && !target->start_ns)
        kill(target->child, SIGKILL);
    sigprocmask(SIG_SETMASK, &target->waiting_mask, NULL);
    if (target->child) {
        while (!target->reaped && target_wait(target, target->child, &status, 0) < 0 &&
               errno == EINTR)
            continue;
        launch_finish(target->wait_status, profile);
        recv(target->gate, &cause, sizeof cause, MSG_DONTWAIT);
    }
    if (cause) {
        fail(error, "cannot run %s: %s; check it, and its interpreter, with file", target->path,
             strerror(cause));
        error->status = cause == ENOENT ? LAUNCH_NOT_FOUND : LAUNCH_NOT_EXECUTABLE;
    }
    free_target(target);
    return !cause;
}

void target_describe(struct profile *profile, pid_t pid)
{
    char path[64], *word = NULL;
    size_t capacity = 0;

    profile->command.count = profile->environment.count = 0;
    snprintf(path, sizeof path, "/proc/%d/cmdline", pid);
    FILE *file = fopen(path, "re");
    while (file && getdelim(&word, &capacity, '\0', file) > 0)
        array_push(&profile->command, arena_strdup(&profile->arena, word));
    if (!profile->command.count)
        array_push(&profile->command, arena_printf(&profile->arena, "process-%d", pid));
    if (file)
        fclose(file);
    free(word);
}
