/* Process and thread ids that are the same in every run. They lie above all of the kernel's, so
 * the two kinds cannot be confused, and the kernel's still work wherever they show through. */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "engine/kernel/program_memory.h"
#include "engine/pin/sources.h"

#define FIRST_ID 5000000
#define ID_DIGITS 7
#define ARGUMENT(index) (1U << (index))
#define WAIT_FOR_DESCRIPTOR 3

/* Both keep the sign, which marks a process group. */
static long shown_id(long id)
{
    uint16_t task = task_with_id(id < 0 ? -id : id);

    return !task ? id : id < 0 ? -(FIRST_ID + task) : FIRST_ID + task;
}

static long kernel_id(long id)
{
    long task = (id < 0 ? -id : id) - FIRST_ID;
    long known = task >= 0 && task < PIN_TASKS ? ledger->pins.tasks[task].id : 0;

    return known <= 0 ? id : id < 0 ? -known : known;
}

static unsigned id_arguments(const struct call *call)
{
    switch (call->number) {
    case SYS_kill:
    case SYS_tkill:
    case SYS_wait4:
    case SYS_getpgid:
    case SYS_getsid:
    case SYS_rt_sigqueueinfo:
    case SYS_pidfd_open:
    case SYS_prlimit64:
    case SYS_get_robust_list:
    case SYS_process_vm_readv:
    case SYS_process_vm_writev:
    case SYS_sched_getaffinity:
    case SYS_sched_setaffinity:
    case SYS_sched_getattr:
    case SYS_sched_setattr:
    case SYS_sched_getparam:
    case SYS_sched_setparam:
    case SYS_sched_getscheduler:
    case SYS_sched_setscheduler:
    case SYS_sched_rr_get_interval:
        return ARGUMENT(0);
    case SYS_tgkill:
    case SYS_rt_tgsigqueueinfo:
    case SYS_setpgid:
    case SYS_kcmp:
        return ARGUMENT(0) | ARGUMENT(1);
    case SYS_ptrace:
    case SYS_perf_event_open:
        return ARGUMENT(1);
    case SYS_waitid:
        return call->arguments[0] == WAIT_FOR_DESCRIPTOR ? 0 : ARGUMENT(1);
    case SYS_getpriority:
    case SYS_setpriority:
        return call->arguments[0] == PRIO_USER ? 0 : ARGUMENT(1);
    case SYS_fcntl:
        return call->arguments[1] == F_SETOWN ? ARGUMENT(2) : 0;
    default:
        return 0;
    }
}

static bool returns_id(const struct call *call)
{
    switch (call->number) {
    case SYS_getpid:
    case SYS_getppid:
    case SYS_gettid:
    case SYS_getpgid:
    case SYS_getpgrp:
    case SYS_getsid:
    case SYS_setsid:
    case SYS_fork:
    case SYS_vfork:
    case SYS_clone:
    case SYS_clone3:
    case SYS_wait4:
        return true;
    default:
        return call->number == SYS_fcntl && call->arguments[1] == F_GETOWN;
    }
}

static uint64_t *path_argument(struct call *call)
{
    switch (call->number) {
    case SYS_open:
    case SYS_stat:
    case SYS_lstat:
    case SYS_access:
    case SYS_readlink:
    case SYS_chdir:
    case SYS_execve:
        return &call->arguments[0];
    case SYS_openat:
    case SYS_openat2:
    case SYS_newfstatat:
    case SYS_statx:
    case SYS_faccessat:
    case SYS_faccessat2:
    case SYS_readlinkat:
        return &call->arguments[1];
    default:
        return NULL;
    }
}

/* The id that makes up the path's next component, or 0. */
static long id_at(const char *text)
{
    long id = 0;

    for (int i = 0; i < ID_DIGITS; i++, text++) {
        if (*text < '0' || *text > '9')
            return 0;
        id = id * 10 + (*text - '0');
    }
    return *text == '/' || !*text ? id : 0;
}

/* No id of the kernel's is longer than ours, so the path only shrinks. */
static bool translate_path(char *path)
{
    char *next = path;
    char number[ID_DIGITS + 1];

    if (memcmp(path, "/proc/", 6) != 0)
        return false;
    while (*path) {
        long id = (*next++ = *path++) == '/' ? id_at(path) : 0;

        if (id) {
            size_t length = format_text(number, sizeof number, "%ld", kernel_id(id));

            next = (char *)memcpy(next, number, length) + length;
            path += ID_DIGITS;
        }
    }
    *next = '\0';
    return true;
}

void pid_disguise_sender(siginfo_t *info)
{
    if (info->si_signo == SIGCHLD || info->si_code == SI_USER || info->si_code == SI_TKILL ||
        info->si_code == SI_QUEUE)
        info->si_pid = (int)shown_id(info->si_pid);
}

static void disguise_details(uint64_t address)
{
    siginfo_t info;

    if (!address || !read_program(&info, address, sizeof info))
        return;
    pid_disguise_sender(&info);
    write_program(address, &info, sizeof info);
}

/* A shell hands the terminal to a process group through these. */
static long control_terminal(struct call *call, long (*make)(struct call *))
{
    uint64_t address = call->arguments[2];
    bool sets = (uint32_t)call->arguments[1] == TIOCSPGRP;
    int group = 0;
    long result;

    if (!read_program(&group, address, sizeof group))
        return make(call);
    group = (int)kernel_id(group);
    call->arguments[2] = (uint64_t)&group;
    result = make(call);
    group = (int)shown_id(group);
    return result || sets || write_program(address, &group, sizeof group) ? result : -EFAULT;
}

long pid_translate(struct call *call, long (*make)(struct call *))
{
    uint64_t *arguments = call->arguments;
    uint64_t *path_address = path_argument(call);
    unsigned ids = id_arguments(call);
    char path[256];
    long result;

    if (call->number == SYS_ioctl &&
        ((uint32_t)arguments[1] == TIOCSPGRP || (uint32_t)arguments[1] == TIOCGPGRP))
        return control_terminal(call, make);
    for (unsigned i = 0; ids >> i; i++)
        if (ids & ARGUMENT(i))
            arguments[i] = (uint64_t)kernel_id((int)arguments[i]);
    if (path_address && *path_address && read_program_text(path, *path_address, sizeof path) &&
        translate_path(path))
        *path_address = (uint64_t)path;
    result = make(call);
    if (call->number == SYS_waitid && result == 0)
        disguise_details(arguments[2]);
    if (call->number == SYS_rt_sigtimedwait && result > 0)
        disguise_details(arguments[1]);
    return result > 0 && returns_id(call) ? shown_id(result) : result;
}
