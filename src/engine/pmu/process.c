#include "engine/pmu/process.h"

#include <dirent.h>
#include <fcntl.h>

#include "engine/core/recorder.h"
#include "engine/pmu/counter.h"
#include "engine/pmu/group.h"
#include "engine/pmu/page.h"

void pmu_before_fork(void)
{
    for (struct perf_event *event = events; event; event = event->next)
        if (event->counter)
            event->counter->holders++;
}

void pmu_after_fork(struct thread *thread, long result)
{
    for (struct perf_event *event = events; event; event = event->next) {
        if (result == 0)
            event->holder = thread->process->pid;
        else if (result < 0 && event->counter)
            counter_let_go(event->counter);
    }
    if (result == 0) {
        events_drop_mappings(0, UINT64_MAX); /* a child does not get them */
        counters_pass_on(thread, false);
    }
}

struct virtual_handover pmu_before_exec(const struct thread *thread)
{
    struct virtual_handover handover = {0};

    engine_lock();
    handover.attachments = thread->attachments;
    for (const struct perf_event *event = events; event; event = event->next)
        if (event->counter && event->holder == thread->process->pid &&
            handover.held_count < LENGTH_OF(handover.held))
            handover.held[handover.held_count++] = (uint16_t)counter_number(event->counter);
    engine_unlock();
    return handover;
}

static struct perf_event *virtual_event_with_id(uint64_t id)
{
    struct perf_event *event = events;

    while (event && event->id != id)
        event = event->next;
    return event;
}

static struct perf_event *recover_event(struct virtual_counter *counter, int fd)
{
    struct perf_event_mmap_page *page = page_map(fd);
    struct perf_event *event;

    if (!page)
        return NULL;
    event = event_new();
    event->counter = counter;
    event->page = page;
    event->id = counter->id;
    event->read_format = counter->settings.read_format;
    event->tid = counter->tid;
    event->opener = counter->settings.opener;
    event->inherit = counter->settings.inherited_by_threads;
    counter->holders++;
    return event;
}

static void recover_descriptor(const char *name)
{
    struct virtual_counter *counter;
    struct perf_event *event;
    int fd = 0;

    for (; *name >= '0' && *name <= '9'; name++)
        fd = 10 * fd + *name - '0';
    counter = *name ? NULL : counter_with_id(page_id(fd));
    if (!counter)
        return;
    event = virtual_event_with_id(counter->id);
    if (event || (event = recover_event(counter, fd)))
        event_add_descriptor(event, fd);
}

static void recover_descriptors(void)
{
    _Alignas(struct dirent64) char entries[PAGE_BYTES] = {0};
    long directory = sys(open, "/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    long size;

    while ((size = sys(getdents64, directory, entries, sizeof entries)) > 0)
        for (long at = 0; at < size; at += ((struct dirent64 *)(entries + at))->d_reclen)
            recover_descriptor(((struct dirent64 *)(entries + at))->d_name);
    sys(close, directory);
}

/* Ids grow, so they give the order in which the members joined. */
static void rejoin_group(struct perf_event *event)
{
    struct perf_event *previous = virtual_event_with_id(event->counter->settings.leader_id);

    while (previous && previous->next_member && previous->next_member->id < event->id)
        previous = previous->next_member;
    if (previous)
        group_insert(previous, event);
}

void pmu_after_exec(struct thread *thread, const struct virtual_handover *handover)
{
    if (!ledger->pmu.ids_used)
        return;
    recover_descriptors();
    for (uint32_t i = 0; i < handover->held_count; i++)
        counter_let_go(&ledger->pmu.counters[handover->held[i] % VIRTUAL_COUNTERS]);
    counters_resume_after_exec(thread, &handover->attachments);
    for (struct perf_event *event = events; event; event = event->next) {
        rejoin_group(event);
        if (event->tid == thread->tid)
            page_update(event);
    }
}

void pmu_end_process(int pid)
{
    for (struct perf_event *event = events; event; event = event->next)
        if (event->counter && event->holder == pid)
            counter_let_go(event->counter);
}
