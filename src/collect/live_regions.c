#include "collect/live_regions.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "counters/core/setting.h"
#include "wire/region_record.h"

#define SEGMENT_LINK "/memfd:" SEGMENT_NAME " (deleted)"
#define LARGEST_SEGMENT (1LL << 30)

enum finding {
    FOUND_NOTHING,
    FOUND_OTHER_VERSION,
    FOUND_CORRUPT,
    FOUND_REGIONS
};

/* The process's id as it knows it, which differs inside a container. */
static uint32_t innermost_pid(int pid)
{
    char status[8192];
    setting_text(status, sizeof status, "", "/proc/%d/status", pid);
    char *next = strstr(status, "\nNSpid:");
    if (next)
        for (next += strlen("\nNSpid:"); *next == '\t';)
            pid = (int)strtol(next + 1, &next, 10);
    return (uint32_t)pid;
}

static void append(void *body, const void *bytes, size_t size)
{
    bytes_append(body, bytes, size);
}

static enum finding read_segment(struct profile *profile, const struct segment *segment,
                                 size_t size, int pid)
{
    uint64_t magic = shared_load(&segment->magic);
    if (magic != SEGMENT_MAGIC)
        return magic ? FOUND_CORRUPT : FOUND_NOTHING;
    if (segment->version != SEGMENT_VERSION)
        return FOUND_OTHER_VERSION;
    /* A child may hold its parent's descriptor, as between vfork and exec. */
    if (pid && segment->pid != innermost_pid(pid))
        return FOUND_NOTHING;
    byte_array body = {0};
    region_record_encode(segment, size, append, &body);
    struct profile read = {0};
    bool sound = regions_decode(&read, &body);
    array_free(&body);
    if (sound && !profile->kind) {
        *profile = read;
        return FOUND_REGIONS;
    }
    if (sound)
        regions_merge(profile, &read); /* a plugin has a copy of the library to itself */
    profile_free(&read);
    return sound ? FOUND_REGIONS : FOUND_CORRUPT;
}

static enum finding read_file(struct profile *profile, int fd, int pid)
{
    /* One that could shrink under us is never mapped. libtare seals it before it writes to it. */
    int seals = fcntl(fd, F_GET_SEALS);
    struct stat file;
    if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(fd, &file) != 0 ||
        file.st_size < (off_t)sizeof(struct segment) || file.st_size > LARGEST_SEGMENT)
        return FOUND_CORRUPT;
    size_t size = (size_t)file.st_size;
    struct segment *segment = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
    if (segment == MAP_FAILED)
        return FOUND_CORRUPT;
    enum finding finding = read_segment(profile, segment, size, pid);
    munmap(segment, size);
    return finding;
}

bool live_regions_add_segment(struct profile *profile, int fd)
{
    struct profile read = {0};
    enum finding finding = read_file(&read, fd, 0);
    regions_merge(profile, &read);
    profile_free(&read);
    return finding == FOUND_REGIONS || finding == FOUND_NOTHING;
}

static enum finding read_descriptor(struct profile *profile, int directory, const char *name,
                                    int pid)
{
    char link[sizeof SEGMENT_LINK + 1] = "";
    if (readlinkat(directory, name, link, sizeof link - 1) < 0 || strcmp(link, SEGMENT_LINK) != 0)
        return FOUND_NOTHING;
    int fd = openat(directory, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return FOUND_NOTHING;
    enum finding finding = read_file(profile, fd, pid);
    close(fd);
    return finding;
}

static bool explain(enum finding finding, int pid, struct error *error)
{
    if (finding == FOUND_CORRUPT)
        return fail(error, "the regions of process %d are corrupt; restart it", pid);
    if (finding == FOUND_OTHER_VERSION)
        return fail(
            error,
            "process %d has a libtare that this tare cannot read; use the tare of the same release",
            pid);
    return fail(error,
                "process %d shows no regions: it does not use libtare, has not called it yet, has "
                "TARE_DISABLE set, has closed libtare's descriptor, or has ended; see libtare(3)",
                pid);
}

bool live_regions_read(struct profile *profile, int pid, struct error *error)
{
    *profile = (struct profile){0};
    char *path = xasprintf("/proc/%d/fd", pid);
    DIR *directory = opendir(path);
    int cause = errno;
    free(path);
    if (!directory && (cause == ENOENT || cause == ESRCH))
        return fail(error, "there is no process %d; for one that ends, set TARE_OUTPUT=FILE", pid);
    if (!directory)
        return fail(
            error,
            "cannot read process %d: %s; run tare as its user, or as root if it has changed user",
            pid, strerror(cause));
    enum finding best = FOUND_NOTHING;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        enum finding finding = read_descriptor(profile, dirfd(directory), entry->d_name, pid);
        best = finding > best ? finding : best;
    }
    closedir(directory);
    if (best != FOUND_REGIONS)
        return explain(best, pid, error);
    profile_set_fact(profile, "pid", arena_printf(&profile->arena, "%d", pid));
    regions_warn(profile);
    return true;
}

profile_array live_regions_of_user(void)
{
    profile_array profiles = {0};
    DIR *directory = opendir("/proc");
    if (!directory)
        return profiles;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        int pid = (int)strtol(entry->d_name, NULL, 10);
        struct stat owner;
        struct profile profile;
        if (pid > 0 && fstatat(dirfd(directory), entry->d_name, &owner, 0) == 0 &&
            owner.st_uid == geteuid() && live_regions_read(&profile, pid, &(struct error){0}))
            array_push(&profiles, profile);
    }
    closedir(directory);
    return profiles;
}
