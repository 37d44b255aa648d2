#include "engine/pmu/event.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "engine/pmu/counter.h"
#include "engine/pmu/group.h"

/* Out of the way of programs that expect the lowest free descriptor. */
#define LOWEST_SPARE 256

struct reference {
    struct perf_event *event;
    uint64_t key; /* a descriptor or an address */
    struct reference *next;
};

_Atomic unsigned event_references;
static struct reference *descriptors, *mappings, *free_references;
static struct perf_event *free_events;

struct perf_event *events;

struct perf_event *event_new(void)
{
    struct perf_event *event = free_events ? free_events : allocate_forever(sizeof *event);

    free_events = event->next;
    *event = (struct perf_event){
        .next = events, .leader = event, .holder = this_thread()->process->pid, .spare_fd = -1};
    return events = event;
}

/* The program may have closed it, and the number may now be one of its own files. */
static int spare_descriptor(const struct perf_event *event)
{
    uint64_t id = 0;

    if (event->spare_fd >= 0)
        sys(ioctl, event->spare_fd, PERF_EVENT_IOC_ID, &id);
    return id == event->id ? event->spare_fd : -1;
}

static void release(struct perf_event *event)
{
    struct perf_event **link = &events;

    event_references--;
    if (--event->references)
        return;
    group_leave(event);
    if (event->counter) {
        counter_let_go(event->counter);
        sys(munmap, event->page, PAGE_BYTES);
    } else if (spare_descriptor(event) >= 0) {
        sys(close, event->spare_fd);
    }
    while (*link != event)
        link = &(*link)->next;
    *link = event->next;
    event->next = free_events;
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
    /* A mapping keeps a member in its group after its descriptor is closed, and to give the
     * group's counts we must still be able to read it. */
    if (!event->counter && event->spare_fd < 0 && group_has_virtual_event(event))
        event->spare_fd = (int)sys(fcntl, kernel_descriptor(event), F_DUPFD_CLOEXEC, LOWEST_SPARE);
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

struct perf_event *event_of_descriptor(int fd)
{
    const struct reference *reference = descriptors;

    while (reference && reference->key != (uint64_t)fd)
        reference = reference->next;
    return reference ? reference->event : NULL;
}

int kernel_descriptor(const struct perf_event *event)
{
    const struct reference *reference = descriptors;

    while (reference && reference->event != event)
        reference = reference->next;
    return reference ? (int)reference->key : spare_descriptor(event);
}
