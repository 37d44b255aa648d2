#include "collect/translated_regions.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collect/live_regions.h"

static void read_and_close(struct kept_segments *segments, int fd, struct profile *profile)
{
    struct stat file;
    bool never_used = fstat(fd, &file) == 0 && file.st_size == 0;

    segments->unreadable += !never_used && !live_regions_add_segment(profile, fd);
    close(fd);
}

/* The other half stays for the engines' files and connections. */
static size_t room(struct kept_segments *segments)
{
    struct rlimit *usual = &segments->usual_limit;

    if (!usual->rlim_max && getrlimit(RLIMIT_NOFILE, usual) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){usual->rlim_max, usual->rlim_max});
    return usual->rlim_max / 2;
}

/* A lock on the program's open file lasts as long as its mapping does, however the process ends.
 * So the segment is finished once a second open file, tare's own, can take the lock. */
void segments_keep(struct kept_segments *segments, int fd, struct profile *profile)
{
    char *path = xasprintf("/proc/self/fd/%d", fd);
    int own = -1;

    if (segments->fds.count >= room(segments))
        segments_collect(segments, profile);
    if (segments->fds.count < room(segments) && flock(fd, LOCK_SH | LOCK_NB) == 0)
        own = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (own >= 0)
        array_push(&segments->fds, own);
    else
        segments->refused++;
    close(fd);
    free(path);
}

void segments_collect(struct kept_segments *segments, struct profile *profile)
{
    size_t kept = 0;

    array_each (fd, &segments->fds) {
        if (flock(*fd, LOCK_EX | LOCK_NB) == 0)
            read_and_close(segments, *fd, profile);
        else
            segments->fds.items[kept++] = *fd;
    }
    segments->fds.count = kept;
}

static void warn_left_out(struct profile *profile, size_t count, const char *why)
{
    if (!count)
        return;
    profile->partial = true;
    profile_warn(profile, "the regions of %zu process%s are left out: %s", count,
                 count == 1 ? "" : "es", why);
}

void segments_collect_all(struct kept_segments *segments, struct profile *profile)
{
    array_each (fd, &segments->fds)
        read_and_close(segments, *fd, profile);
    array_free(&segments->fds);
    if (segments->usual_limit.rlim_max)
        setrlimit(RLIMIT_NOFILE, &segments->usual_limit);
    regions_warn(profile);
    warn_left_out(profile, segments->refused, "tare could not keep them open; raise ulimit -Hn");
    warn_left_out(profile, segments->unreadable,
                  "they are corrupt, or from a libtare of another release");
}
