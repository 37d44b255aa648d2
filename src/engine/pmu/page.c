#include "engine/pmu/page.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include "engine/core/mappings.h"
#include "engine/pmu/counter.h"

#define FILE_NAME "perf_event"
#define FILE_PATH "/memfd:" FILE_NAME " (deleted)"

union file {
    struct perf_event_mmap_page page;
    struct {
        uint8_t before[PAGE_BYTES - sizeof(uint64_t)];
        uint64_t id;
    };
};

long memory_file(const char *name, unsigned flags, const void *bytes, size_t size)
{
    struct rlimit limit = {0};
    long fd;

    sys(getrlimit, RLIMIT_FSIZE, &limit);
    fd = limit.rlim_cur < size ? -ENOMEM : sys(memfd_create, name, flags);
    if (fd < 0 || sys(write, fd, bytes, size) == (long)size)
        return fd;
    sys(close, fd);
    return -ENOMEM;
}

/* It is left at its end, so that a process that does not know the event reads nothing from it. */
long page_create(uint64_t id, bool close_on_exec)
{
    union file file = {.id = id};

    file.page.cap_bit0_is_deprecated = 1;
    file.page.cap_user_rdpmc = 1;
    file.page.pmc_width = VIRTUAL_COUNTER_BITS;
    file.page.size = offsetof(struct perf_event_mmap_page, __reserved);
    file.page.data_offset = PAGE_BYTES;
    return memory_file(FILE_NAME, close_on_exec ? MFD_CLOEXEC : 0, &file, sizeof file);
}

uint64_t page_id(int fd)
{
    char path[sizeof FILE_PATH + 2] = "";
    uint64_t id = 0;

    descriptor_path(fd, path, sizeof path);
    if (same_text(path, FILE_PATH))
        sys(pread64, fd, &id, sizeof id, offsetof(union file, id));
    return is_virtual_event_id(id) ? id : 0;
}

struct perf_event_mmap_page *page_map(int fd)
{
    long page = sys(mmap, NULL, PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

    return sys_failed(page) ? NULL : (struct perf_event_mmap_page *)page;
}

/* While the event runs, rdpmc gives its whole count, so the page need not change. */
void page_update(const struct perf_event *event)
{
    volatile struct perf_event_mmap_page *page = event->page;
    const struct virtual_counter *counter = event->counter;
    bool running = counter->running;

    page->lock++;
    page->index = running ? FIRST_VIRTUAL_INDEX + counter_number(counter) + 1 : 0;
    page->offset = running ? 0 : (int64_t)counter->count;
    page->time_enabled = page->time_running = counter->time + running;
    page->lock++;
}
