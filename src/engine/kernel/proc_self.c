#include "engine/kernel/proc_self.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>

#include "engine/core/mappings.h"
#include "engine/kernel/program_memory.h"
#include "engine/kernel/syscalls.h"
#include "engine/pmu/pmu.h"
#include "engine/translate/pages.h"

char program_path[PATH_MAX];

static bool is_in_proc(int directory, const char *path, uint64_t device)
{
    struct stat status = {0};

    return sys(newfstatat, directory, path, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           status.st_dev == device;
}

/* These take no system call, which a seccomp filter of the program's might not allow. */
static bool is_usual_directory(const char *path, size_t length)
{
    char by_id[32];
    const char *const usual[] = {"/proc/self/", "/proc/thread-self/", by_id};

    format_text(by_id, sizeof by_id, "/proc/%d/", this_thread()->process->pid);
    for (unsigned i = 0; i < LENGTH_OF(usual); i++)
        if (strlen(usual[i]) == length && memcmp(path, usual[i], length) == 0)
            return true;
    return false;
}

/* A path can reach a process's directory in endless ways, so the kernel is asked: the directory is
 * ours if our first thread is among its tasks, or among its siblings if it is a thread's. */
static bool is_own_file(int directory, const char *path, const char *name)
{
    static const char *const ways_up[] = {"", "../../"};
    size_t length = strlen(path);
    size_t start = length - strlen(name);
    char probe[PATH_MAX + 32];
    char pid[16] = {0};
    struct stat proc = {0};

    if (start > length || !same_text(path + start, name) || (start && path[start - 1] != '/'))
        return false;
    if (is_usual_directory(path, start))
        return true;
    if (sys(newfstatat, AT_FDCWD, "/proc/self", &proc, AT_SYMLINK_NOFOLLOW) < 0 ||
        sys(readlink, "/proc/self", pid, sizeof pid - 1) < 0)
        return false;
    format_text(probe, start + 1, "%s", path);
    for (unsigned i = 0; i < LENGTH_OF(ways_up); i++) {
        format_text(probe + start, sizeof probe - start, "%stask/%s", ways_up[i], pid);
        if (is_in_proc(directory, probe, proc.st_dev))
            return is_in_proc(directory, path, proc.st_dev);
    }
    return false;
}

bool is_own_executable(int directory, const char *path)
{
    return program_path[0] && is_own_file(directory, path, "exe");
}

long handle_readlink(struct call *call)
{
    bool at = call->number == SYS_readlinkat;
    const uint64_t *arguments = call->arguments + at;
    char path[PATH_MAX];
    size_t length;

    if (!read_program_text(path, arguments[0], sizeof path) ||
        !is_own_executable(at ? (int)call->arguments[0] : AT_FDCWD, path) || (int)arguments[2] <= 0)
        return pass_on(call);
    length = smaller(strlen(program_path), (uint32_t)arguments[2]);
    return write_program(arguments[1], program_path, length) ? (long)length : -EFAULT;
}

static bool follows_links(const struct call *call)
{
    struct open_how how;

    switch (call->number) {
    case SYS_open:
        return !(call->arguments[1] & O_NOFOLLOW);
    case SYS_openat:
        return !(call->arguments[2] & O_NOFOLLOW);
    case SYS_openat2:
        /* Each of its restrictions refuses such a link, and the kernel should say so. */
        return read_program(&how, call->arguments[2], sizeof how) && !(how.flags & O_NOFOLLOW) &&
               !how.resolve;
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
    bool at = call->number != SYS_open && call->number != SYS_stat;
    int directory = at ? (int)call->arguments[0] : AT_FDCWD;
    uint64_t *path_argument = call->arguments + at;
    char path[PATH_MAX];
    long result;

    if (!*path_argument || !read_program_text(path, *path_argument, sizeof path))
        return pass_on(call);
    if (is_own_executable(directory, path) && follows_links(call))
        *path_argument = (uint64_t)program_path;
    result = pass_on(call);
    if (result > 0 && is_own_file(directory, path, "mem") &&
        (sys(fcntl, result, F_GETFL) & O_ACCMODE))
        distrust_all_code();
    pmu_notice_path(call, path, result);
    return result;
}
