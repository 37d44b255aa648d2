/* System calls on the descriptors of events. */
#include <fcntl.h>
#include <linux/close_range.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "engine/core/recorder.h"
#include "engine/kernel/program_memory.h"
#include "engine/pmu/counter.h"
#include "engine/pmu/event.h"
#include "engine/pmu/pmu.h"

#define MOST_WORDS 512U
#define TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

struct answer {
    uint64_t words[MOST_WORDS];
    unsigned count;
};

static void put(struct answer *answer, uint64_t word)
{
    if (answer->count < MOST_WORDS)
        answer->words[answer->count++] = word;
}

static unsigned bits_of(uint64_t format, uint64_t two_bits)
{
    return (format & two_bits) == two_bits ? 2 : (format & two_bits) != 0;
}

/* Picks the event's own count out of whatever format the kernel gives it. */
static uint64_t count_in_kernel(const struct perf_event *event)
{
    uint64_t words[MOST_WORDS] = {0};
    unsigned index = 0;

    if (event->read_format & PERF_FORMAT_GROUP)
        index = 1 + bits_of(event->read_format, TIMES);
    for (const struct perf_event *member = event->leader;
         index && !event->standalone && member != event; member = member->next_member)
        index += member->counter
                     ? 0
                     : 1 + bits_of(event->read_format, PERF_FORMAT_ID | PERF_FORMAT_LOST);
    sys(read, descriptor_of_event(event), words, sizeof words);
    return words[index % MOST_WORDS];
}

static void put_times(struct answer *answer, const struct perf_event *event, uint64_t format)
{
    uint64_t time;

    if (!(format & TIMES))
        return;
    while (!event->counter && event->next_member)
        event = event->next_member;
    time = event_time(event);
    for (unsigned i = bits_of(format, TIMES); i; i--)
        put(answer, time);
}

static void put_identity(struct answer *answer, const struct perf_event *event, uint64_t format)
{
    if (format & PERF_FORMAT_ID)
        put(answer, event->id);
    if (format & PERF_FORMAT_LOST)
        put(answer, 0);
}

static void read_event(const struct perf_event *event, struct answer *answer)
{
    uint64_t format = event->read_format;

    answer->count = 0;
    put(answer, format & PERF_FORMAT_GROUP ? 0 : event_count(event));
    put_times(answer, format & PERF_FORMAT_GROUP ? event->leader : event, format);
    if (!(format & PERF_FORMAT_GROUP)) {
        put_identity(answer, event, format);
        return;
    }
    for (const struct perf_event *member = event->leader; member; member = member->next_member) {
        answer->words[0]++;
        put(answer, member->counter ? event_count(member) : count_in_kernel(member));
        put_identity(answer, member, format);
    }
}

static void control_one(struct perf_event *event, uint32_t request)
{
    if (request != PERF_EVENT_IOC_RESET)
        event->enabled = request == PERF_EVENT_IOC_ENABLE;
    else if (event->counter)
        event_reset(event);
    if (!event->counter && (!event->standalone || request == PERF_EVENT_IOC_RESET))
        sys(ioctl, descriptor_of_event(event), request, 0);
}

static void control(struct perf_event *event, uint32_t request, bool whole_group)
{
    for (struct perf_event *member = event->leader; member; member = member->next_member)
        if (whole_group || member == event)
            control_one(member, request);
    group_schedule(event->leader);
}

/* These return false to leave the call to the kernel. What they put in `answer` goes to *buffer. */
static bool take_ioctl(const struct call *call, struct perf_event *event, struct answer *answer,
                       long *result)
{
    uint32_t request = (uint32_t)call->arguments[1];

    if (request == PERF_EVENT_IOC_ENABLE || request == PERF_EVENT_IOC_DISABLE ||
        request == PERF_EVENT_IOC_RESET)
        control(event, request, call->arguments[2] & PERF_IOC_FLAG_GROUP);
    else if (!event->counter || request == FIOCLEX || request == FIONCLEX || request == FIONBIO)
        return false;
    else if (request == PERF_EVENT_IOC_ID)
        put(answer, event->id);
    else
        *result = _IOC_TYPE(request) == '$' &&
                          _IOC_NR(request) <= _IOC_NR(PERF_EVENT_IOC_MODIFY_ATTRIBUTES)
                      ? -EINVAL
                      : -ENOTTY;
    return true;
}

static bool take_read(const struct call *call, const struct perf_event *event,
                      struct answer *answer, long *result)
{
    if (!event->counter &&
        !((event->read_format & PERF_FORMAT_GROUP) && group_has_virtual_event(event)))
        return false;
    read_event(event, answer);
    *result = (long)(answer->count * sizeof *answer->words);
    if (call->arguments[2] < (uint64_t)*result) {
        answer->count = 0;
        *result = -ENOSPC;
    }
    return true;
}

static bool use_descriptor(struct call *call, long *result)
{
    struct answer answer;
    struct perf_event *event;
    bool taken = false;

    answer.count = 0;
    *result = 0;
    engine_lock();
    event = event_of_descriptor((int)call->arguments[0]);
    if (event && call->number == SYS_ioctl)
        taken = take_ioctl(call, event, &answer, result);
    else if (event && call->number == SYS_read)
        taken = take_read(call, event, &answer, result);
    else if (event && (taken = event->counter))
        *result = call->number == SYS_write ? -EINVAL : -ESPIPE;
    engine_unlock();
    if (answer.count && !write_program(call->arguments[call->number == SYS_read ? 1 : 2],
                                       answer.words, answer.count * sizeof *answer.words))
        *result = -EFAULT;
    return taken;
}

static bool is_valid_mapping(const struct call *call, const struct perf_event *event)
{
    uint64_t data_pages = align_up(call->arguments[1], PAGE_BYTES) / PAGE_BYTES - 1;

    return !event->inherit && (call->arguments[3] & MAP_SHARED) && !call->arguments[5] &&
           !(data_pages & (data_pages - 1));
}

static bool map_event(struct call *call, long *result)
{
    struct perf_event *event;

    engine_lock();
    event =
        call->arguments[3] & MAP_ANONYMOUS ? NULL : event_of_descriptor((int)call->arguments[4]);
    if (event && event->counter) {
        const uint64_t *a = call->arguments;

        *result =
            is_valid_mapping(call, event) ? sys(mmap, a[0], a[1], a[2], a[3], a[4], 0) : -EINVAL;
        if (!sys_failed(*result))
            event_add_mapping(event, (uint64_t)*result);
    } else {
        event = NULL;
    }
    engine_unlock();
    return event;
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
    case SYS_ioctl:
    case SYS_write:
    case SYS_pread64:
    case SYS_lseek:
        return use_descriptor(call, result);
    case SYS_mmap:
        return map_event(call, result);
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
        if (call->arguments[2] & CLOSE_RANGE_CLOEXEC)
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
    counter_update(counter);
    *value = counter->count % (UINT64_C(1) << VIRTUAL_COUNTER_BITS);
    return true;
}
