/* perf_event_open. An event that the translator knows exactly gets a virtual counter. Any other
 * goes to the kernel. */
#include "engine/core/recorder.h"
#include "engine/core/requests.h"
#include "engine/kernel/program_memory.h"
#include "engine/pmu/counter.h"
#include "engine/pmu/group.h"
#include "engine/pmu/page.h"
#include "engine/pmu/pmu.h"
#include "wire/region_segment.h"

#define KNOWN_FLAGS                                                                                \
    (PERF_FLAG_FD_NO_GROUP | PERF_FLAG_FD_OUTPUT | PERF_FLAG_PID_CGROUP | PERF_FLAG_FD_CLOEXEC)
#define MODE_BITS UINT64_C(0x530000) /* of a raw code; the kernel sets these itself */

struct opening {
    struct call *call;
    union {
        struct perf_event_attr attr;
        uint8_t bytes[PAGE_BYTES];
    };
    int pid, cpu, group_fd;
    uint64_t flags;
};

static uint64_t size_address(const struct opening *opening)
{
    return opening->call->arguments[0] + offsetof(struct perf_event_attr, size);
}

/* The kernel's checks, made here too because a container may keep the call from reaching it. */
static long read_attributes(struct opening *opening)
{
    uint32_t size = 0;

    if (opening->flags & ~KNOWN_FLAGS)
        return -EINVAL;
    if (!read_program(&size, size_address(opening), sizeof size))
        return -EFAULT;
    size = size ? size : PERF_ATTR_SIZE_VER0;
    if (size < PERF_ATTR_SIZE_VER0 || size > PAGE_BYTES)
        return -E2BIG;
    if (!read_program(&opening->attr, opening->call->arguments[0], size))
        return -EFAULT;
    opening->attr.size = size;
    return 0;
}

static bool has_unknown_fields(const struct opening *opening)
{
    for (size_t i = sizeof opening->attr; i < opening->attr.size; i++)
        if (opening->bytes[i])
            return true;
    return false;
}

static struct thread *own_thread(const struct opening *opening)
{
    struct thread *caller = opening->call->thread;
    struct thread *thread = opening->pid ? threads : caller;

    while (opening->pid && thread &&
           !(thread->alive && thread->tid == opening->pid && thread->process == caller->process))
        thread = thread->next;
    return opening->cpu == -1 && !(opening->flags & PERF_FLAG_PID_CGROUP) ? thread : NULL;
}

static const struct virtual_code *code_of(const struct perf_event_attr *attr)
{
    uint64_t config = attr->type == PERF_TYPE_RAW ? attr->config & ~MODE_BITS : attr->config;

    if (!attr->exclude_kernel || attr->exclude_user || attr->exclude_host || attr->sample_period ||
        attr->precise_ip)
        return NULL;
    for (uint32_t i = 0; i < ledger->pmu.code_count && i < VIRTUAL_CODES; i++)
        if (ledger->pmu.codes[i].type == attr->type && ledger->pmu.codes[i].config == config)
            return &ledger->pmu.codes[i];
    return NULL;
}

static long check_virtual(const struct opening *opening)
{
    const struct perf_event_attr *attr = &opening->attr;

    if (has_unknown_fields(opening))
        return -E2BIG;
    return attr->__reserved_1 || attr->__reserved_2 || attr->__reserved_3 ||
                   attr->sample_type >= PERF_SAMPLE_MAX || attr->read_format >= PERF_FORMAT_MAX ||
                   (attr->inherit_thread && !attr->inherit) ||
                   (attr->remove_on_exec && attr->enable_on_exec) ||
                   (attr->sigtrap && !attr->remove_on_exec)
               ? -EINVAL
               : 0;
}

static bool may_join(const struct opening *opening, const struct perf_event *leader, int tid)
{
    return leader->leader == leader && leader->tid == tid &&
           leader->inherit == opening->attr.inherit && !opening->attr.pinned &&
           !opening->attr.exclusive;
}

/* It runs once it and its leader are enabled, and an exec may enable either. */
static bool starts_on_exec(const struct perf_event_attr *attr, const struct perf_event *leader)
{
    if (!leader)
        return attr->enable_on_exec;
    return leader->starts_on_exec ? attr->enable_on_exec || !attr->disabled
                                  : attr->enable_on_exec && event_is_enabled(leader);
}

static struct perf_event *add_event(const struct opening *opening, struct perf_event *leader,
                                    int tid, int fd)
{
    struct perf_event *event = event_new();
    struct perf_event *last = leader;

    event->tid = tid;
    event->opener = opening->call->thread->tid;
    event->read_format = opening->attr.read_format;
    event->inherit = opening->attr.inherit;
    event->starts_on_exec = starts_on_exec(&opening->attr, leader);
    while (last && last->next_member)
        last = last->next_member;
    if (last)
        group_insert(last, event);
    event_add_descriptor(event, fd);
    return event;
}

static struct counter_settings settings_of(const struct opening *opening,
                                           const struct perf_event *leader)
{
    const struct perf_event_attr *attr = &opening->attr;

    return (struct counter_settings){
        .read_format = attr->read_format,
        .leader_id = leader ? leader->id : 0,
        .opener = opening->call->thread->tid,
        .inherited_by_threads = attr->inherit,
        .inherited_by_processes = attr->inherit && !attr->inherit_thread,
        .starts_on_exec = starts_on_exec(attr, leader),
        .ends_on_exec = attr->remove_on_exec,
    };
}

static long open_virtual(const struct opening *opening, struct perf_event *leader,
                         struct thread *thread, enum exact_event kind)
{
    struct virtual_counter *counter = counter_open(thread, kind, settings_of(opening, leader));
    struct perf_event_mmap_page *page;
    struct perf_event *event;
    long fd;

    if (!counter)
        return -ENOSPC;
    fd = page_create(counter->id, opening->flags & PERF_FLAG_FD_CLOEXEC);
    page = fd < 0 ? NULL : page_map((int)fd);
    if (!page) {
        sys(close, fd);
        counter_let_go(counter);
        return fd < 0 ? fd : -ENOMEM;
    }
    event = add_event(opening, leader, thread->tid, (int)fd);
    event->counter = counter;
    event->id = counter->id;
    event->page = page;
    if (!opening->attr.disabled)
        group_control(event, PERF_EVENT_IOC_ENABLE, false);
    return fd;
}

/* Under a virtual leader, the kernel's event stands alone, and the engine switches it. */
static long open_real(const struct opening *opening, struct perf_event *leader, int tid)
{
    struct opening alone = *opening;
    bool standalone = leader && (leader->counter || leader->standalone);
    struct perf_event *event;
    long fd;

    alone.attr.disabled |= leader && !event_is_enabled(leader);
    alone.attr.enable_on_exec = starts_on_exec(&opening->attr, leader);
    fd = sys(perf_event_open, standalone ? (uint64_t)&alone.attr : opening->call->arguments[0],
             opening->pid, opening->cpu, standalone ? -1 : opening->group_fd, opening->flags);
    if (fd < 0)
        return fd;
    event = add_event(opening, leader, tid, (int)fd);
    event->enabled = !opening->attr.disabled;
    event->standalone = standalone;
    sys(ioctl, fd, PERF_EVENT_IOC_ID, &event->id);
    return fd;
}

/* Returns false if the virtual PMU has nothing to do with it. */
static bool open_event(const struct opening *opening, long *result)
{
    struct thread *thread = own_thread(opening);
    const struct virtual_code *code = code_of(&opening->attr);
    struct perf_event *leader = event_of_descriptor(opening->group_fd);
    bool unknown_leader = !leader && opening->group_fd != -1;

    if (!thread || (!code && unknown_leader))
        return false;
    if (opening->flags & PERF_FLAG_FD_NO_GROUP)
        leader = NULL;
    *result = code ? check_virtual(opening) : 0;
    if (*result)
        return true;
    if (unknown_leader)
        *result = -EBADF;
    else if (leader && (code || leader->counter) && !may_join(opening, leader, thread->tid))
        *result = -EINVAL;
    else
        *result = code ? open_virtual(opening, leader, thread, code->event)
                       : open_real(opening, leader, thread->tid);
    return true;
}

long handle_perf_event_open(struct call *call)
{
    const uint64_t *a = call->arguments;
    struct opening opening = {
        .call = call, .pid = (int)a[1], .cpu = (int)a[2], .group_fd = (int)a[3], .flags = a[4]};
    bool taken = true;
    long result;

    if (!ledger->pmu.code_count)
        return pass_on(call);
    result = read_attributes(&opening);
    if (result == 0) {
        engine_lock();
        taken = open_event(&opening, &result);
        engine_unlock();
    }
    if (result == -E2BIG)
        write_program(size_address(&opening), &(uint32_t){sizeof opening.attr}, sizeof(uint32_t));
    return taken ? result : pass_on(call);
}

long handle_memfd_create(struct call *call)
{
    char name[sizeof SEGMENT_NAME];
    long fd = pass_on(call);

    if (fd >= 0 && read_program_text(name, call->arguments[0], sizeof name) &&
        same_text(name, SEGMENT_NAME))
        request_keep(REQUEST_KEEP_REGIONS, (int)fd);
    return fd;
}
