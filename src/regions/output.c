/* Writes the exit record. A file is replaced only by a whole new one. */
#include "regions/output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "regions/process.h"
#include "regions/system.h"
#include "tare.h"
#include "wire/region_record.h"

enum {
    LARGEST_RECORD = 256 << 20,
    FIRST_ROOM = 1 << 20
};

/* Mapped, not allocated: the program's heap may be gone, or be what it is measuring. */
struct buffer {
    uint8_t *bytes;
    size_t size, room;
    char path[PATH_MAX], temporary[PATH_MAX + 32];
};

static void append(void *context, const void *bytes, size_t size)
{
    struct buffer *buffer = context;
    if (buffer->size + size <= buffer->room)
        memcpy(buffer->bytes + buffer->size, bytes, size);
    buffer->size += size;
}

/* zlib's CRC-32, which a library that needs only libc cannot call. */
static uint32_t checksum(const uint8_t *bytes, size_t size)
{
    uint32_t sum = UINT32_MAX;
    for (size_t i = 0; i < size; i++) {
        sum ^= bytes[i];
        for (int bit = 0; bit < 8; bit++)
            sum = sum >> 1 ^ (0xedb88320 & -(sum & 1));
    }
    return ~sum;
}

static bool encode(struct buffer *buffer)
{
    size_t segment_size;
    const struct segment *segment = process_segment(&segment_size);
    struct region_record_header header = {.version = REGION_RECORD_VERSION};
    for (buffer->room = FIRST_ROOM; buffer->room <= LARGEST_RECORD; buffer->room *= 4) {
        if (!(buffer->bytes = map_sparse(buffer->room, -1)))
            break;
        buffer->size = sizeof header;
        region_record_encode(segment, segment_size, append, buffer);
        if (buffer->size <= buffer->room) {
            memcpy(header.magic, REGION_RECORD_MAGIC, sizeof header.magic);
            header.body_size = buffer->size - sizeof header;
            header.checksum = checksum(buffer->bytes + sizeof header, header.body_size);
            memcpy(buffer->bytes, &header, sizeof header);
            return true;
        }
        munmap(buffer->bytes, buffer->room);
    }
    return false;
}

static int write_to(const char *path, int flags, const struct buffer *buffer)
{
    /* Without O_NONBLOCK, a pipe that nobody reads would hang the program. */
    int fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK | flags, S_IRUSR | S_IWUSR);
    if (fd < 0)
        return errno;
    int error = write_fully(fd, buffer->bytes, buffer->size) ? 0 : errno;
    return close(fd) == 0 || error ? error : errno;
}

static int write_file(const char *path, struct buffer *buffer)
{
    struct stat file;
    if (stat(path, &file) == 0 && !S_ISREG(file.st_mode))
        return write_to(path, 0, buffer);
    if (realpath(path, buffer->path))
        path = buffer->path;
    if (snprintf(buffer->temporary, sizeof buffer->temporary, "%s.%ld.tmp", path, (long)gettid()) >=
        (int)sizeof buffer->temporary)
        return ENAMETOOLONG;
    unlink(buffer->temporary);
    int error = write_to(buffer->temporary, O_CREAT | O_EXCL, buffer);
    if (!error && rename(buffer->temporary, path) != 0)
        error = errno;
    if (error)
        unlink(buffer->temporary);
    return error;
}

/* A closed pipe or a limit on file size raises a signal that would end the program. */
static int write_without_signals(const char *path, struct buffer *buffer)
{
    sigset_t raised, before, pending;
    sigemptyset(&raised);
    sigaddset(&raised, SIGPIPE);
    sigaddset(&raised, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &raised, &before);
    sigpending(&pending);
    int error = write_file(path, buffer);
    int ours = error == EPIPE ? SIGPIPE : error == EFBIG ? SIGXFSZ : 0;
    if (ours && !sigismember(&pending, ours)) {
        sigemptyset(&raised);
        sigaddset(&raised, ours);
        sigtimedwait(&raised, NULL, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

int tare_save(const char *path)
{
    if (!path)
        return -EINVAL;
    if (!process_start())
        return -ENODATA;
    struct discretion discretion = discretion_begin();
    struct buffer *buffer = map_sparse(sizeof *buffer, -1);
    int error = ENOMEM;
    if (buffer && encode(buffer)) {
        error = write_without_signals(path, buffer);
        munmap(buffer->bytes, buffer->room);
    }
    if (buffer)
        munmap(buffer, sizeof *buffer);
    if (error)
        count_problem(PROBLEM_WRITE_FAILED);
    discretion_end(discretion);
    return -error;
}

void output_at_exit(void)
{
    /* Room for a directory, and a name that is all %p. */
    static char path[6 * PATH_MAX];
    const char *pattern = settings.output;
    if (!*pattern)
        return;
    char *next = path;
    if (*pattern != '/')
        next += sprintf(next, "%s/", settings.directory);
    bool has_pid = false;
    for (; *pattern; pattern++) {
        if (pattern[0] == '%' && pattern[1] == 'p') {
            next += sprintf(next, "%d", getpid());
            has_pid = true;
            pattern++;
        } else {
            *next++ = *pattern;
        }
    }
    *next = '\0';
    struct stat file;
    bool is_stream = stat(path, &file) == 0 && !S_ISREG(file.st_mode);
    if (getpid() != settings.first_pid && !has_pid) {
        if (is_stream)
            return;
        sprintf(next, ".%d", getpid());
    }
    tare_save(path);
}
