/* Finds the program, and says why it cannot be run if it cannot. */
#include "collect/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/executable.h"

/* Returns 0, or the errno with which execve would refuse to open the file. */
static int refusal(const char *path)
{
    struct stat status;

    if (stat(path, &status) != 0)
        return errno;
    if (S_ISDIR(status.st_mode))
        return EISDIR;
    if (!S_ISREG(status.st_mode))
        return ENOEXEC;
    return faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) == 0 ? 0 : errno;
}

static void explain_refusal(const char *path, int cause, struct error *error)
{
    bool missing = cause == ENOENT || cause == ENOTDIR;

    if (missing)
        fail(error, "cannot run %s: not found; check the path", path);
    else if (cause == EISDIR)
        fail(error, "cannot run %s: it is a directory; name a program", path);
    else if (cause == ENOEXEC)
        fail(error, "cannot run %s: it is not a regular file; name a program", path);
    else if (cause == EACCES && access(path, F_OK) == 0)
        fail(error, "cannot run %s: it is not executable; try chmod +x, on a mount without noexec",
             path);
    else
        fail(error, "cannot run %s: %s; check the path and its permissions", path, strerror(cause));
    error->status = missing ? LAUNCH_NOT_FOUND : LAUNCH_NOT_EXECUTABLE;
}

/* A file that is not executable is passed over, and blamed only if nothing better follows. */
static char *search_path(const char *name, struct error *error)
{
    const char *directories = getenv("PATH");
    bool blamed = false;

    for (const char *next = directories ? directories : "/bin:/usr/bin";; next++) {
        int length = (int)strcspn(next, ":");
        char path[4096];
        int size = snprintf(path, sizeof path, "%.*s%s/%s", length, next, length ? "" : ".", name);
        int cause = size < (int)sizeof path ? refusal(path) : ENAMETOOLONG;

        if (cause == 0)
            return xstrdup(path);
        if (cause == EACCES && !blamed && access(path, F_OK) == 0) {
            explain_refusal(path, cause, error);
            blamed = true;
        }
        next += length;
        if (!*next)
            break;
    }
    if (blamed)
        return NULL;
    if (refusal(name) == 0)
        fail(error, "cannot run %s: not found in PATH; for the one here, write ./%s", name, name);
    else
        fail(error, "cannot run %s: not found in PATH; check the name, or give its path", name);
    error->status = LAUNCH_NOT_FOUND;
    return NULL;
}

char *launch_find(const char *name, struct error *error)
{
    if (!strchr(name, '/'))
        return search_path(name, error);

    int cause = refusal(name);

    if (cause == 0)
        return xstrdup(name);
    explain_refusal(name, cause, error);
    return NULL;
}

char *launch_own_program(const char *name)
{
    char *self = realpath("/proc/self/exe", NULL);
    /* Without /proc, the path that fails to open says so. */
    const char *known = self ? self : "/proc/self/exe/";
    char *path =
        xasprintf("%.*s/../libexec/tare/%s", (int)(strrchr(known, '/') - known), known, name);

    free(self);
    return path;
}

static const struct {
    const char *problem, *fix;
} objections[] = {
    [EXECUTABLE_UNREADABLE] = {"is not readable", "tare must read its code, so try chmod +r"},
    [EXECUTABLE_UNKNOWN_FORMAT] = {"is neither an ELF program nor a #! script",
                                   "if it is a script, name its interpreter first"},
    [EXECUTABLE_32_BIT] = {"is a 32-bit program", "build it for x86-64"},
    [EXECUTABLE_OTHER_ARCHITECTURE] = {"is for another architecture", "build it for x86-64"},
    [EXECUTABLE_PRIVILEGED] = {"is set-uid, set-gid or has file capabilities, which it would lose",
                               "count a plain copy, made with cp"},
    [EXECUTABLE_CUT_OFF] = {"is cut off or damaged", "copy or build it again"},
};

static void explain_verdict(const char *path, const struct executable *executable,
                            struct error *error)
{
    const char *culprit = executable->culprit;

    if (executable->verdict == EXECUTABLE_REFUSED && !culprit) {
        explain_refusal(path, executable->error, error);
    } else if (executable->verdict == EXECUTABLE_REFUSED ||
               executable->verdict == EXECUTABLE_NO_INTERPRETER) {
        fail(error, "cannot run %s: its interpreter %s: %s; install that, or name another", path,
             culprit ? culprit : "", strerror(executable->error));
        error->status = executable->error == ENOENT ? LAUNCH_NOT_FOUND : LAUNCH_NOT_EXECUTABLE;
    } else {
        fail(error, "cannot count %s: %s%s %s; %s", path, culprit ? "its interpreter " : "it",
             culprit ? culprit : "", objections[executable->verdict].problem,
             objections[executable->verdict].fix);
        error->status = LAUNCH_NOT_EXECUTABLE;
    }
}

char *launch_find_countable(const char *name, struct error *error)
{
    char *path = launch_find(name, error);
    struct executable executable;

    if (!path)
        return NULL;
    executable_inspect(&executable, AT_FDCWD, path);
    if (executable.verdict == EXECUTABLE_COUNTABLE) {
        executable_close(&executable);
        return path;
    }
    explain_verdict(path, &executable, error);
    free(path);
    return NULL;
}
