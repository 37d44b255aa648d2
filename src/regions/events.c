#include "regions/events.h"

#include <sys/ioctl.h>

#include "base/raw_syscall.h"
#include "regions/process.h"
#include "regions/system.h"

/* A mapped page keeps its event alive with no descriptor. Only reading by system call needs one,
 * for the group's leader, and so only this many threads may do that. */
enum {
    MOST_LEADERS = 16
};

static struct leader {
    bool taken;
    int fd;
    uint64_t id;
} leaders[MOST_LEADERS];

/* The program may have closed it, and a read would then take data from one of its own files. */
static bool is_still_ours(const struct leader *leader)
{
    uint64_t id = 0;
    return sys(ioctl, leader->fd, PERF_EVENT_IOC_ID, &id) == 0 && id == leader->id;
}

static void release_leader(struct leader *leader)
{
    if (is_still_ours(leader))
        close(leader->fd);
    leader->fd = -1;
    shared_store(&leader->taken, false);
}

void events_drop_descriptors(void)
{
    for (struct leader *leader = leaders; leader < leaders + MOST_LEADERS; leader++)
        if (leader->taken)
            release_leader(leader);
}

/* Takes the descriptor from the group, which is left holding -1. */
static struct leader *keep_leader(struct group *group)
{
    for (struct leader *leader = leaders; leader < leaders + MOST_LEADERS; leader++) {
        if (__atomic_exchange_n(&leader->taken, true, __ATOMIC_ACQUIRE))
            continue;
        leader->fd = keep_descriptor(group->fds[0]);
        group->fds[0] = -1;
        if (sys(ioctl, leader->fd, PERF_EVENT_IOC_ID, &leader->id) == 0)
            return leader;
        close(leader->fd);
        shared_store(&leader->taken, false);
        break;
    }
    return NULL;
}

static bool fill_group(struct thread_events *events, struct group *group)
{
    for (size_t i = 0; i < event_choice.count; i++) {
        int error = group_add(group, &event_choice.events[i]);
        if (error) {
            count_shortage(-error);
            return false;
        }
    }
    for (size_t i = events->method == EVENTS_BY_READ; i < group->count; i++) {
        if (!(events->pages[i] = page_map(group->fds[i]))) {
            count_problem(PROBLEM_NO_LOCKED_MEMORY);
            return false;
        }
    }
    return group_enable(group) == 0 &&
           (events->method != EVENTS_BY_READ || (events->leader = keep_leader(group)));
}

bool events_open_by(struct thread_events *events, enum event_method method)
{
    *events =
        (struct thread_events){method, event_choice.count, event_choice.interrupts, .pages = {0}};
    struct group group = GROUP_OF_THREAD(0, GROUP_STOPPED | GROUP_USER_READS);
    bool opened = fill_group(events, &group);
    group_close(&group);
    if (!opened)
        events_close(events);
    return opened;
}

void events_open(struct thread_events *events)
{
    *events = (struct thread_events){0};
    if (event_choice.count &&
        !(!event_choice.pages_preferred && events_open_by(events, EVENTS_BY_READ)) &&
        !(event_choice.pages_work && events_open_by(events, EVENTS_BY_PAGE)))
        count_problem(PROBLEM_THREAD_WITHOUT_EVENTS);
}

void events_close(struct thread_events *events)
{
    for (size_t i = 0; i < SEGMENT_EVENTS; i++)
        page_unmap(events->pages[i]);
    if (events->leader)
        release_leader(events->leader);
    *events = (struct thread_events){0};
}

static void read_pages(const struct thread_events *events, struct event_reading *reading)
{
    struct reading one = {0};
    bool off = false;
    for (size_t i = 0; i < events->count; i++) {
        off |= !page_read_untimed(events->pages[i], &one);
        reading->values[i] = one.count;
    }
    reading->time_lost = one.enabled - one.running;
    reading->off = off;
}

/* Not group_read: libc's read is a cancellation point, and runs other instructions once the
 * program has started a thread. */
static void read_leader(const struct thread_events *events, struct event_reading *reading)
{
    struct {
        uint64_t count, enabled, running, values[SEGMENT_EVENTS];
    } data = {0};
    int saved = errno;
    if (is_still_ours(events->leader))
        sys(read, events->leader->fd, &data, sizeof data);
    errno = saved;
    for (size_t i = 0; i < SEGMENT_EVENTS; i++)
        reading->values[i] = data.values[i];
    reading->time_lost = data.enabled - data.running;
    reading->failed = data.count != events->count;
}

void events_read(const struct thread_events *events, struct event_reading *reading)
{
    if (events->method == EVENTS_BY_PAGE)
        read_pages(events, reading);
    else
        read_leader(events, reading);
}

const char *events_method_name(void)
{
    if (!event_choice.count)
        return "none";
    return event_choice.pages_preferred ? "user-space reads" : "read";
}
