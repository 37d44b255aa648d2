/* perf_event_open. An event that the translator knows exactly gets a virtual counter, behind a
 * descriptor that is really a small memory file. Any other goes to the kernel. */
#include <fcntl.h>
#include <sys/mman.h>

#include "engine/core/recorder.h"
#include "engine/core/requests.h"
#include "engine/kernel/program_memory.h"
#include "engine/pmu/counter.h"
#include "engine/pmu/event.h"
#include "engine/pmu/pmu.h"
#include "wire/region_segment.h"

#define KNOWN_FLAGS                                                                                \
    (PERF_FLAG_FD_NO_GROUP | PERF_FLAG_FD_OUTPUT | PERF_FLAG_PID_CGROUP | PERF_FLAG_FD_CLOEXEC)
#define MODE_BITS UINT64_C(0x530000) /* of a raw code; the kernel sets these itself */
#define LARGEST_MAPPING MIB(64)

struct opening {
    struct call *call;
    union {
        struct perf_event_attr attr;
        uint8_t bytes[PAGE_BYTES];
    };
    int pid, cpu, group_fd;
    uint64_t flags;
};

/* The kernel's checks, made here too because a container may keep the call from reaching it. */
static long read_attributes(struct opening *opening)
{
    struct perf_event_attr *attr = &opening->attr;
    uint64_t address = opening->call->arguments[0];
    uint64_t size_address = address + offsetof(struct perf_event_attr, size);
    uint32_t size = 0;
    bool too_big;

    if (opening->flags & ~KNOWN_FLAGS)
        return -EINVAL;
    if (!read_program(&size, size_address, sizeof size))
        return -EFAULT;
    size = size ? size : PERF_ATTR_SIZE_VER0;
    too_big = size < PERF_ATTR_SIZE_VER0 || size > PAGE_BYTES;
    if (!too_big && !read_program(attr, address, size))
        return -EFAULT;
    if (too_big) {
        write_program(size_address, &(uint32_t){sizeof *attr}, sizeof size);
        return -E2BIG;
    }
    attr->size = size;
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
    /* On a hybrid processor, the upper half of a generic event names the kind of core. */
    uint64_t config =
        attr->type == PERF_TYPE_RAW ? attr->config & ~MODE_BITS : (uint32_t)attr->config;

    if (!attr->exclude_kernel || attr->exclude_user || attr->exclude_host || attr->sample_period)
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
    return attr->__reserved_1 || attr->__reserved_2 || attr->sample_type >= PERF_SAMPLE_MAX ||
                   attr->read_format >= PERF_FORMAT_MAX ||
                   (attr->inherit_thread && !attr->inherit) ||
                   (attr->remove_on_exec && attr->enable_on_exec)
               ? -EINVAL
               : 0;
}

static long check_membership(const struct opening *opening, const struct perf_event *leader,
                             int tid)
{
    if (!leader)
        return opening->group_fd == -1 ? 0 : -EBADF;
    return leader->leader != leader || leader->tid != tid ||
                   leader->inherit != opening->attr.inherit || opening->attr.pinned ||
                   opening->attr.exclusive
               ? -EINVAL
               : 0;
}

static struct perf_event *add_event(const struct opening *opening, struct perf_event *leader,
                                    int tid, int fd)
{
    struct perf_event *event = event_new(leader);

    event->tid = tid;
    event->read_format = opening->attr.read_format;
    event->enabled = !opening->attr.disabled;
    event->inherit = opening->attr.inherit;
    event_add_descriptor(event, fd);
    return event;
}

static long make_file(const struct opening *opening, struct perf_event_mmap_page **page)
{
    long fd =
        sys(memfd_create, "perf_event", opening->flags & PERF_FLAG_FD_CLOEXEC ? MFD_CLOEXEC : 0);
    long result = fd < 0 ? fd : sys(ftruncate, fd, LARGEST_MAPPING);

    if (result == 0)
        result = sys(mmap, NULL, PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (sys_failed(result)) {
        sys(close, fd);
        return result;
    }
    *page = (struct perf_event_mmap_page *)result;
    (*page)->cap_bit0_is_deprecated = 1;
    (*page)->cap_user_rdpmc = 1;
    (*page)->pmc_width = VIRTUAL_COUNTER_BITS;
    (*page)->size = offsetof(struct perf_event_mmap_page, __reserved);
    (*page)->data_offset = PAGE_BYTES;
    return fd;
}

static long open_virtual(const struct opening *opening, struct perf_event *leader,
                         struct thread *thread, enum exact_event kind)
{
    struct virtual_counter *counter = counter_open(thread, kind);
    struct perf_event_mmap_page *page = NULL;
    long fd = counter ? make_file(opening, &page) : -ENOSPC;
    struct perf_event *event;

    if (fd < 0) {
        if (counter)
            counter_close(counter);
        return fd;
    }
    counter->inherited_by_threads = opening->attr.inherit;
    counter->inherited_by_processes = opening->attr.inherit && !opening->attr.inherit_thread;
    counter->starts_on_exec =
        opening->attr.enable_on_exec ||
        (leader && leader->counter && leader->counter->starts_on_exec && !opening->attr.disabled);
    event = add_event(opening, leader, thread->tid, (int)fd);
    event->counter = counter;
    event->id = counter->id;
    event->page = page;
    group_schedule(event->leader);
    return fd;
}

/* Under a virtual leader, the kernel's event stands alone, and the engine switches it. */
static long open_real(struct opening *opening, struct perf_event *leader, int tid)
{
    struct perf_event_attr *attr = &opening->attr;
    const struct perf_event_attr wanted = *attr;
    bool standalone = leader && leader->counter;
    struct perf_event *event;
    long fd;

    attr->disabled |= standalone;
    fd = sys(perf_event_open, standalone ? (uint64_t)attr : opening->call->arguments[0],
             opening->pid, opening->cpu, standalone ? -1 : opening->group_fd, opening->flags);
    *attr = wanted;
    if (fd < 0)
        return fd;
    event = add_event(opening, leader, tid, (int)fd);
    event->standalone = standalone;
    sys(ioctl, fd, PERF_EVENT_IOC_ID, &event->id);
    group_schedule(event->leader);
    return fd;
}

/* Returns 1 in *for_kernel if the virtual PMU has nothing to do with it. */
static long open_event(struct opening *opening, bool *for_kernel)
{
    struct thread *thread = own_thread(opening);
    const struct virtual_code *code = code_of(&opening->attr);
    struct perf_event *leader = event_of_descriptor(opening->group_fd);
    long result;

    *for_kernel = !thread || (!code && !leader && opening->group_fd != -1);
    if (*for_kernel)
        return 0;
    result = code ? check_virtual(opening) : 0;
    if (opening->flags & PERF_FLAG_FD_NO_GROUP)
        leader = NULL;
    else if (result == 0 && (code || (leader && leader->counter)))
        result = check_membership(opening, leader, thread->tid);
    if (result)
        return result;
    return code ? open_virtual(opening, leader, thread, code->event)
                : open_real(opening, leader, thread->tid);
}

long handle_perf_event_open(struct call *call)
{
    const uint64_t *a = call->arguments;
    struct opening opening = {
        .call = call, .pid = (int)a[1], .cpu = (int)a[2], .group_fd = (int)a[3], .flags = a[4]};
    bool for_kernel;
    long result;

    if (!ledger->pmu.code_count)
        return pass_on(call);
    result = read_attributes(&opening);
    if (result)
        return result;
    engine_lock();
    result = open_event(&opening, &for_kernel);
    engine_unlock();
    return for_kernel ? pass_on(call) : result;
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
