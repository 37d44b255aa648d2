#include "regions/segment.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "regions/process.h"
#include "regions/system.h"

enum {
    CELLS = 8192,
    CELLS_IN_LIMITED_SPACE = 256
};

static int descriptor = -1;
static struct stat identity;

static rlim_t limit_on(int resource)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit((__rlimit_resource_t)resource, &limit);
    return limit.rlim_cur;
}

/* The program may have closed it, and the number may now be one of its own files. */
void segment_drop_descriptor(void)
{
    struct stat now;
    if (descriptor >= 0 && fstat(descriptor, &now) == 0 && now.st_dev == identity.st_dev &&
        now.st_ino == identity.st_ino)
        close(descriptor);
    descriptor = -1;
}

/* The seals spare both this process and its readers a SIGBUS. */
static void *map_shared(size_t size)
{
    if (size > limit_on(RLIMIT_FSIZE))
        return NULL; /* growing the file would raise SIGXFSZ */
    int fd = keep_descriptor(memfd_create(SEGMENT_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING));
    if (fd < 0) {
        count_shortage(errno);
        return NULL;
    }
    bool made = fchmod(fd, S_IRUSR) == 0 && ftruncate(fd, (off_t)size) == 0 &&
                fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0 &&
                fstat(fd, &identity) == 0;
    void *memory = made ? map_sparse(size, fd) : NULL;
    if (memory)
        descriptor = fd;
    else
        close(fd);
    return memory;
}

struct segment *segment_create(uint32_t cell_counters, size_t *size)
{
    size_t cells = limit_on(RLIMIT_AS) == RLIM_INFINITY ? CELLS : CELLS_IN_LIMITED_SPACE;
    *size = sizeof(struct segment) + cells * cell_size(cell_counters);
    struct segment *segment = map_shared(*size);
    if (!segment) {
        count_problem(PROBLEM_NOT_LIVE);
        segment = map_sparse(*size, -1);
    }
    if (!segment)
        return NULL;
    madvise(segment, *size, MADV_DONTFORK);
    segment->version = SEGMENT_VERSION;
    segment->pid = (uint32_t)getpid();
    segment->cell_counters = cell_counters;
    read_small_file("/proc/self/cmdline", segment->command, sizeof segment->command);
    return segment;
}

struct cell *segment_claim_cell(size_t region)
{
    size_t size;
    struct segment *segment = process_segment(&size);
    size_t stride = cell_size(segment->cell_counters);
    uint64_t index = __atomic_fetch_add(&segment->cells_claimed, 1, __ATOMIC_RELAXED);
    if (index >= (size - sizeof *segment) / stride)
        return NULL;
    struct cell *cell = (void *)(segment->cells + index * stride);
    shared_store(&cell->region, region + 1);
    return cell;
}
