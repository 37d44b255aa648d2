/* System calls on the descriptors of events. */
#include <fcntl.h>
#include <linux/close_range.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/uio.h>

#include "engine/core/recorder.h"
#include "engine/kernel/program_memory.h"
#include "engine/pmu/counter.h"
#include "engine/pmu/group.h"
#include "engine/pmu/page.h"
#include "engine/pmu/pmu.h"

static bool is_switch(uint32_t request)
{
    return request == PERF_EVENT_IOC_ENABLE || request == PERF_EVENT_IOC_DISABLE ||
           request == PERF_EVENT_IOC_RESET;
}

/* The rest are for sampling and tracing, and fail on a counting event. */
static long other_ioctl(uint32_t request, uint64_t argument)
{
    uint64_t period;

    if (request == PERF_EVENT_IOC_SET_OUTPUT && (int)argument == -1)
        return 0;
    if (request == PERF_EVENT_IOC_PERIOD && !read_program(&period, argument, sizeof period))
        return -EFAULT;
    return _IOC_TYPE(request) == '$' &&
                   _IOC_NR(request) <= _IOC_NR(PERF_EVENT_IOC_MODIFY_ATTRIBUTES)
               ? -EINVAL
               : -ENOTTY;
}

/* Those that return bool return false to leave the call to the kernel. */
static bool take_ioctl(const struct call *call, long *result)
{
    uint32_t request = (uint32_t)call->arguments[1];
    uint64_t argument = call->arguments[2];
    struct perf_event *event;
    uint64_t id;
    bool switched;

    engine_lock();
    event = event_of_descriptor((int)call->arguments[0]);
    id = event && event->counter ? event->id : 0;
    switched = event && is_switch(request);
    if (switched) {
        group_control(event, request, argument & PERF_IOC_FLAG_GROUP);
        /* The kernel may know more members than we do. */
        switched = event->standalone || group_has_virtual_event(event);
    }
    engine_unlock();
    if (switched)
        *result = 0;
    else if (!id || request == FIOCLEX || request == FIONCLEX || request == FIONBIO)
        return false;
    else if (request == PERF_EVENT_IOC_ID)
        *result = write_program(argument, &id, sizeof id) ? 0 : -EFAULT;
    else
        *result = other_ioctl(request, argument);
    return true;
}

static bool take_read(int fd, uint64_t buffer, uint64_t size, long *result)
{
    struct answer answer;
    const struct perf_event *event;
    bool taken;

    engine_lock();
    event = event_of_descriptor(fd);
    taken = event && (event->counter ||
                      ((event->read_format & PERF_FORMAT_GROUP) && group_has_virtual_event(event)));
    if (taken)
        group_read(event, &answer);
    engine_unlock();
    if (!taken)
        return false;
    *result = (long)(answer.count * sizeof *answer.words);
    if (size < (uint64_t)*result)
        *result = -ENOSPC;
    else if (!write_program(buffer, answer.words, (size_t)*result))
        *result = -EFAULT;
    return true;
}

/* As in the kernel, each buffer gets a reading of its own. */
static bool take_readv(const struct call *call, long *result)
{
    const uint64_t *a = call->arguments;
    struct iovec piece;
    long size = 0;

    *result = 0;
    for (uint64_t i = 0; i < a[2]; i++) {
        if (!read_program(&piece, a[1] + i * sizeof piece, sizeof piece) ||
            !take_read((int)a[0], (uint64_t)piece.iov_base, piece.iov_len, &size))
            return i;
        *result += size >= 0 || !i ? size : 0;
        if ((uint64_t)size != piece.iov_len)
            break;
    }
    return a[2];
}

static bool refuse(const struct call *call, long error, long *result)
{
    const struct perf_event *event;
    bool is_virtual;

    engine_lock();
    event = event_of_descriptor((int)call->arguments[0]);
    is_virtual = event && event->counter;
    engine_unlock();
    *result = error;
    return is_virtual;
}

static void switch_own_events(const struct call *call)
{
    int option = (int)call->arguments[0];

    if (option != PR_TASK_PERF_EVENTS_ENABLE && option != PR_TASK_PERF_EVENTS_DISABLE)
        return;
    engine_lock();
    for (struct perf_event *event = events; event; event = event->next)
        if (event->opener == call->thread->tid)
            group_control(event,
                          option == PR_TASK_PERF_EVENTS_ENABLE ? PERF_EVENT_IOC_ENABLE
                                                               : PERF_EVENT_IOC_DISABLE,
                          false);
    engine_unlock();
}

static bool is_valid_mapping(const struct call *call, const struct perf_event *event)
{
    uint64_t data_pages = align_up(call->arguments[1], PAGE_BYTES) / PAGE_BYTES - 1;

    return !event->inherit && (call->arguments[3] & MAP_SHARED) && !call->arguments[5] &&
           !(data_pages & (data_pages - 1));
}

/* The file is only the first page. No record ever comes to the others. */
static void finish_mapping(const struct call *call, struct perf_event *event, uint64_t start)
{
    uint64_t size = align_up(call->arguments[1], PAGE_BYTES);

    if (size > PAGE_BYTES)
        sys(mmap, start + PAGE_BYTES, size - PAGE_BYTES, PROT_READ,
            MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    sys(madvise, start, size, MADV_DONTFORK);
    event->page->data_size = size - PAGE_BYTES;
}

static bool take_mmap(struct call *call, long *result)
{
    int fd = (int)call->arguments[4];
    struct perf_event *event;
    bool valid;

    if (call->arguments[3] & MAP_ANONYMOUS)
        return false;
    engine_lock();
    event = event_of_descriptor(fd);
    valid = !event || !event->counter || is_valid_mapping(call, event);
    engine_unlock();
    if (!event)
        return false;
    *result = valid ? handle_mmap(call) : -EINVAL;
    engine_lock();
    event = sys_failed(*result) ? NULL : event_of_descriptor(fd);
    if (event && event->counter)
        finish_mapping(call, event, (uint64_t)*result);
    if (event)
        event_add_mapping(event, (uint64_t)*result);
    engine_unlock();
    return true;
}

/* The child of a vfork shares the engine's table of descriptors, but not the kernel's. */
static long copy_descriptor(struct call *call)
{
    long fd = pass_on(call);
    struct perf_event *event;

    if (fd < 0 || fd == (int)call->arguments[0] || call->thread->vforked)
        return fd;
    engine_lock();
    events_drop_descriptors((unsigned)fd, (unsigned)fd);
    event = event_of_descriptor((int)call->arguments[0]);
    if (event)
        event_add_descriptor(event, (int)fd);
    engine_unlock();
    return fd;
}

/* The event is forgotten first: once the number is free, another thread may get it. */
static long close_descriptors(struct call *call, unsigned last)
{
    const uint64_t *a = call->arguments;

    engine_lock();
    if (!call->thread->vforked)
        events_drop_descriptors((unsigned)a[0], last);
    engine_unlock();
    return raw_syscall(call->number, (long)a[0], (long)a[1], (long)a[2], 0, 0, 0);
}

bool pmu_takes_call(struct call *call, long *result)
{
    switch (call->number) {
    case SYS_read:
        return take_read((int)call->arguments[0], call->arguments[1], call->arguments[2], result);
    case SYS_readv:
        return take_readv(call, result);
    case SYS_ioctl:
        return take_ioctl(call, result);
    case SYS_write:
    case SYS_writev:
    case SYS_ftruncate:
        return refuse(call, -EINVAL, result);
    case SYS_pread64:
    case SYS_pwrite64:
    case SYS_lseek:
        return refuse(call, -ESPIPE, result);
    case SYS_prctl:
        switch_own_events(call);
        return false;
    case SYS_mmap:
        return take_mmap(call, result);
    case SYS_fcntl:
        if (call->arguments[1] != F_DUPFD && call->arguments[1] != F_DUPFD_CLOEXEC)
            return false;
        __attribute__((fallthrough));
    case SYS_dup:
    case SYS_dup2:
    case SYS_dup3:
        *result = copy_descriptor(call);
        return true;
    case SYS_close:
        *result = close_descriptors(call, (unsigned)call->arguments[0]);
        return true;
    case SYS_close_range:
        if (call->arguments[2] & ~CLOSE_RANGE_UNSHARE)
            return false;
        *result = close_descriptors(call, (unsigned)call->arguments[1]);
        return true;
    default:
        return false;
    }
}

bool pmu_read_counter(uint32_t index, uint64_t *value)
{
    const struct virtual_counter *counter;

    if (index - FIRST_VIRTUAL_INDEX >= VIRTUAL_COUNTERS || !event_references)
        return false;
    counter = &ledger->pmu.counters[index - FIRST_VIRTUAL_INDEX];
    if (!counter->id)
        return false;
    counter_update(counter);
    *value = counter->count % (UINT64_C(1) << VIRTUAL_COUNTER_BITS);
    return true;
}
