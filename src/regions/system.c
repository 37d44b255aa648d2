#include "regions/system.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/io.h"

struct discretion discretion_begin(void)
{
    struct discretion discretion = {.error = errno};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &discretion.cancel_state);
    return discretion;
}

void discretion_end(struct discretion discretion)
{
    pthread_setcancelstate(discretion.cancel_state, NULL);
    errno = discretion.error;
}

static void *map(size_t size, int fd)
{
    int flags = fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE : MAP_SHARED;
    return mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0);
}

/* After mlockall(MCL_FUTURE) a new mapping is locked and filled, but one that grows is not. */
static void *map_unlocked(size_t size, int fd)
{
    void *seed = map(1, fd);
    if (seed == MAP_FAILED)
        return seed;
    /* This fails only on locked pages. */
    bool locked = madvise(seed, 1, MADV_DONTNEED) != 0;
    void *memory =
        locked && munlock(seed, 1) == 0 ? mremap(seed, 1, size, MREMAP_MAYMOVE) : MAP_FAILED;
    if (memory == MAP_FAILED)
        munmap(seed, 1);
    return locked ? memory : map(size, fd);
}

void *map_sparse(size_t size, int fd)
{
    void *memory = map_unlocked(size, fd);
    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, size, MADV_NOHUGEPAGE);
    madvise(memory, size, MADV_DONTDUMP);
    return memory;
}

void *map_wiped_on_fork(size_t size)
{
    void *memory = map_sparse(size, -1);
    if (memory)
        madvise(memory, size, MADV_WIPEONFORK);
    return memory;
}

__attribute__((weak)) void __tsan_release(void *address);
__attribute__((weak)) void __tsan_acquire(void *address);

void hand_over(void *what)
{
    if (__tsan_release)
        __tsan_release(what);
}

void take_over(void *what)
{
    if (__tsan_acquire)
        __tsan_acquire(what);
}

int keep_descriptor(int fd)
{
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
    return moved;
}

void read_small_file(const char *path, char *buffer, size_t size)
{
    memset(buffer, 0, size);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    read_fully(fd, buffer, size - 1);
    close(fd);
}
