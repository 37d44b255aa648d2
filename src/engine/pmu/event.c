#include "engine/pmu/event.h"

#include <sys/mman.h>
#include <time.h>

#include "engine/pmu/counter.h"

struct reference {
    struct perf_event *event;
    uint64_t key; /* a descriptor or an address */
    struct reference *next;
};

_Atomic unsigned event_references;
static struct reference *descriptors, *mappings, *free_references;
static struct perf_event *free_events;

struct perf_event *event_new(struct perf_event *leader)
{
    struct perf_event *event = free_events ? free_events : allocate_forever(sizeof *event);
    struct perf_event *last = leader;

    free_events = event->next_member;
    *event = (struct perf_event){.leader = leader ? leader : event,
                                 .owner = this_thread()->process->pid};
    while (last && last->next_member)
        last = last->next_member;
    if (last)
        last->next_member = event;
    return event;
}

/* A forked child has its parent's descriptors, and the parent may have closed the counter. */
static bool has_counter(const struct perf_event *event)
{
    return event->counter && event->counter->id == event->id;
}

static void leave_group(struct perf_event *event)
{
    struct perf_event *member = event->leader;

    if (member != event) {
        while (member->next_member != event)
            member = member->next_member;
        member->next_member = event->next_member;
        return;
    }
    for (struct perf_event *next = event->next_member; next;) {
        member = next;
        next = member->next_member;
        member->leader = member;
        member->next_member = NULL;
        group_schedule(member);
    }
}

static void release(struct perf_event *event)
{
    event_references--;
    if (--event->references)
        return;
    /* The kernel's members of a group hold on to their leader, but it no longer leads. */
    leave_group(event);
    if (has_counter(event) && event->owner == this_thread()->process->pid)
        counter_close(event->counter);
    if (event->page)
        sys(munmap, event->page, PAGE_BYTES);
    event->next_member = free_events;
    free_events = event;
}

static void refer(struct reference **list, struct perf_event *event, uint64_t key)
{
    struct reference *reference =
        free_references ? free_references : allocate_forever(sizeof *reference);

    free_references = reference->next;
    *reference = (struct reference){event, key, *list};
    *list = reference;
    event->references++;
    event_references++;
}

static void drop(struct reference **list, uint64_t first, uint64_t last)
{
    while (*list) {
        struct reference *reference = *list;

        if (reference->key < first || reference->key > last) {
            list = &reference->next;
            continue;
        }
        *list = reference->next;
        release(reference->event);
        reference->next = free_references;
        free_references = reference;
    }
}

void event_add_descriptor(struct perf_event *event, int fd)
{
    refer(&descriptors, event, (uint64_t)fd);
}

void event_add_mapping(struct perf_event *event, uint64_t address)
{
    refer(&mappings, event, address);
}

void events_drop_descriptors(unsigned first, unsigned last)
{
    drop(&descriptors, first, last);
}

void events_drop_mappings(uint64_t start, uint64_t end)
{
    drop(&mappings, start, end - 1);
}

void events_end_process(int pid)
{
    const struct reference *const lists[] = {descriptors, mappings};

    for (unsigned i = 0; i < LENGTH_OF(lists); i++)
        for (const struct reference *reference = lists[i]; reference; reference = reference->next)
            if (reference->event->owner == pid && has_counter(reference->event))
                counter_close(reference->event->counter);
}

struct perf_event *event_of_descriptor(int fd)
{
    const struct reference *reference = descriptors;

    while (reference && reference->key != (uint64_t)fd)
        reference = reference->next;
    return reference ? reference->event : NULL;
}

int descriptor_of_event(const struct perf_event *event)
{
    const struct reference *reference = descriptors;

    while (reference && reference->event != event)
        reference = reference->next;
    return reference ? (int)reference->key : -1;
}

bool group_has_virtual_event(const struct perf_event *event)
{
    const struct perf_event *member = event->leader;

    while (member && !member->counter)
        member = member->next_member;
    return member;
}

static uint64_t now(void)
{
    struct timespec time = {0};

    sys(clock_gettime, CLOCK_MONOTONIC, &time);
    return (uint64_t)(time.tv_sec * 1000000000 + time.tv_nsec);
}

uint64_t event_count(const struct perf_event *event)
{
    if (!has_counter(event))
        return 0;
    counter_update(event->counter);
    return event->counter->count;
}

uint64_t event_time(const struct perf_event *event)
{
    return event->time_enabled + (event->enabled_since ? now() - event->enabled_since : 0);
}

/* While the event runs, rdpmc gives its whole count, so the page need not change. */
static void update_page(const struct perf_event *event)
{
    volatile struct perf_event_mmap_page *page = event->page;
    bool running = event->enabled_since;

    page->lock++;
    page->index = running ? FIRST_VIRTUAL_INDEX + counter_number(event->counter) + 1 : 0;
    page->offset = running ? 0 : (int64_t)event->counter->count;
    page->time_enabled = page->time_running = event->time_enabled + running;
    page->lock++;
}

void event_reset(struct perf_event *event)
{
    if (!has_counter(event))
        return;
    counter_update(event->counter);
    event->counter->count = 0;
    update_page(event);
}

static void set_running(struct perf_event *event, bool running)
{
    if (event->standalone)
        sys(ioctl, descriptor_of_event(event),
            running ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
    if (!has_counter(event) || event->counter->running == running)
        return;
    counter_update(event->counter);
    event->counter->running = running;
    event->time_enabled = event_time(event);
    event->enabled_since = running ? now() : 0;
    update_page(event);
}

void group_schedule(struct perf_event *leader)
{
    for (struct perf_event *member = leader; member; member = member->next_member)
        set_running(member, member->enabled && leader->enabled);
}
