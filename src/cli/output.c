#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profile/file.h"

static bool cannot_write(const struct output *output, struct error *error)
{
    return fail(error, "cannot write the profile to %s: %s; choose another place with -o FILE",
                output->name, strerror(errno));
}

/* Creates a new file beside the output. Not mkstemp, whose files ignore the umask. */
static int create_temporary(const struct output *output, char temporary[PATH_MAX])
{
    const char *slash = strrchr(output->path, '/');
    int directory = slash ? (int)(slash - output->path) + 1 : 0;
    for (unsigned attempt = 0;; attempt++) {
        if (snprintf(temporary, PATH_MAX, "%.*s.tare-%d-%u.tmp", directory, output->path, getpid(),
                     attempt) >= PATH_MAX) {
            errno = ENAMETOOLONG;
            return -1;
        }
        int fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (fd >= 0 || errno != EEXIST)
            return fd;
    }
}

static bool names_a_descriptor(const char *name)
{
    return strncmp(name, "/dev/std", 8) == 0 || strncmp(name, "/dev/fd/", 8) == 0 ||
           strncmp(name, "/proc/self/fd/", 14) == 0;
}

static bool inspect(struct output *output)
{
    struct stat status;
    if (stat(output->name, &status) != 0) {
        if (errno != ENOENT || !output->name[0])
            return false;
    } else if (S_ISDIR(status.st_mode)) {
        errno = EISDIR;
        return false;
    } else if (access(output->name, W_OK) != 0) {
        return false;
    } else if (S_ISREG(status.st_mode) && !names_a_descriptor(output->name)) {
        return realpath(output->name, output->path) != NULL;
    } else {
        output->is_stream = true;
    }
    snprintf(output->path, sizeof output->path, "%s", output->name);
    return true;
}

bool output_prepare(struct output *output, const char *name, struct error *error)
{
    *output = (struct output){.name = name ? name : DEFAULT_PROFILE, .is_default = !name};
    if (!inspect(output))
        return cannot_write(output, error);
    if (output->is_stream)
        return true;
    char temporary[PATH_MAX];
    int fd = create_temporary(output, temporary);
    if (fd < 0)
        return cannot_write(output, error);
    close(fd);
    unlink(temporary);
    return true;
}

static bool write_and_close(const struct profile *profile, int fd)
{
    if (fd < 0)
        return false;
    bool written = profile_write(profile, fd);
    int cause = errno;
    if (close(fd) != 0)
        return false;
    errno = cause;
    return written;
}

/* Like rename. On ext4, renaming over a file first sends the new one to the disk, which can take
 * longer than the whole count; an exchange does not. */
static bool replace(const char *from, const char *to)
{
    struct stat status;
    if (lstat(to, &status) == 0 && S_ISREG(status.st_mode) &&
        renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_EXCHANGE) == 0) {
        unlink(from);
        return true;
    }
    return rename(from, to) == 0;
}

bool output_save(const struct output *output, const struct profile *profile, struct error *error)
{
    if (output->is_stream)
        return write_and_close(profile, open(output->path, O_WRONLY | O_APPEND | O_CLOEXEC)) ||
               cannot_write(output, error);

    char temporary[PATH_MAX];
    int fd = create_temporary(output, temporary);
    if (fd < 0)
        return cannot_write(output, error);
    bool saved = write_and_close(profile, fd) || cannot_write(output, error);
    if (saved && output->is_default && !replace(output->path, PREVIOUS_PROFILE) && errno != ENOENT)
        saved = fail(error, "cannot keep the last profile as %s: %s; remove that, or use -o FILE",
                     PREVIOUS_PROFILE, strerror(errno));
    saved = saved && (replace(temporary, output->path) || cannot_write(output, error));
    if (!saved)
        unlink(temporary);
    return saved;
}
