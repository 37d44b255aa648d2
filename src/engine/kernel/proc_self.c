#include "engine/kernel/proc_self.h"

#include <fcntl.h>

#include "engine/core/mappings.h"
#include "engine/kernel/program_memory.h"
#include "engine/kernel/syscalls.h"
#include "engine/pmu/pmu.h"
#include "engine/translate/pages.h"

#define PROC_PATH_SIZE 64

char program_path[PATH_MAX];

static bool is_own_file(const char *path, const char *name)
{
    const struct thread *thread = this_thread();
    char pid[16];
    char task[32];
    const char *const directories[] = {"self", "thread-self", pid, task};
    char candidate[PROC_PATH_SIZE];

    if (memcmp(path, "/proc/", 6) != 0)
        return false;
    format_text(pid, sizeof pid, "%d", thread->process->pid);
    format_text(task, sizeof task, "self/task/%d", thread->tid);
    for (unsigned i = 0; i < LENGTH_OF(directories); i++) {
        format_text(candidate, sizeof candidate, "/proc/%s/%s", directories[i], name);
        if (same_text(path, candidate))
            return true;
    }
    return false;
}

bool is_own_executable(const char *path)
{
    return program_path[0] && is_own_file(path, "exe");
}

long handle_readlink(struct call *call)
{
    const uint64_t *arguments = call->arguments + (call->number == SYS_readlinkat);
    char path[PROC_PATH_SIZE];
    size_t length;

    if (!read_program_text(path, arguments[0], sizeof path) || !is_own_executable(path) ||
        (int)arguments[2] <= 0)
        return pass_on(call);
    length = smaller(strlen(program_path), (uint32_t)arguments[2]);
    return write_program(arguments[1], program_path, length) ? (long)length : -EFAULT;
}

static bool follows_links(const struct call *call)
{
    switch (call->number) {
    case SYS_open:
        return !(call->arguments[1] & O_NOFOLLOW);
    case SYS_openat:
        return !(call->arguments[2] & O_NOFOLLOW);
    case SYS_newfstatat:
        return !(call->arguments[3] & AT_SYMLINK_NOFOLLOW);
    case SYS_statx:
        return !(call->arguments[2] & AT_SYMLINK_NOFOLLOW);
    default:
        return true;
    }
}

/* Writes through /proc/self/mem ignore protection, so from here on all code checks itself. */
static void distrust_all_code(void)
{
    engine_lock();
    pages_invalidate(0, UINT64_MAX);
    mappings_alias_all();
    engine_unlock();
}

long handle_path(struct call *call)
{
    uint64_t *path_argument =
        call->arguments + (call->number != SYS_open && call->number != SYS_stat);
    char path[PROC_PATH_SIZE];
    long result;

    if (!*path_argument || !read_program_text(path, *path_argument, sizeof path))
        return pass_on(call);
    if (is_own_executable(path) && follows_links(call))
        *path_argument = (uint64_t)program_path;
    result = pass_on(call);
    if (result > 0 && is_own_file(path, "mem") && (sys(fcntl, result, F_GETFL) & O_ACCMODE))
        distrust_all_code();
    pmu_notice_path(call, path, result);
    return result;
}
