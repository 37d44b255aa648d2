#include "engine/pmu/group.h"

#include <sys/ioctl.h>

#include "engine/pmu/counter.h"
#include "engine/pmu/page.h"

#define TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

void group_insert(struct perf_event *previous, struct perf_event *event)
{
    event->leader = previous->leader;
    event->next_member = previous->next_member;
    previous->next_member = event;
}

void group_leave(struct perf_event *event)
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
    }
}

static const struct perf_event *first_virtual_event(const struct perf_event *event)
{
    const struct perf_event *member = event->leader;

    while (member && !member->counter)
        member = member->next_member;
    return member;
}

bool group_has_virtual_event(const struct perf_event *event)
{
    return first_virtual_event(event);
}

bool event_is_enabled(const struct perf_event *event)
{
    return event->counter ? event->counter->enabled : event->enabled;
}

static void schedule(struct perf_event *event, bool running)
{
    if (event->standalone)
        sys(ioctl, kernel_descriptor(event),
            running ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
    if (event->counter) {
        counter_set_running(event->counter, running);
        page_update(event);
    }
}

void group_schedule(struct perf_event *leader)
{
    for (struct perf_event *member = leader; member; member = member->next_member)
        schedule(member, event_is_enabled(member) && event_is_enabled(leader));
}

static void reset(struct perf_event *event)
{
    if (event->counter) {
        counter_update(event->counter);
        event->counter->count = 0;
        page_update(event);
    } else {
        sys(ioctl, kernel_descriptor(event), PERF_EVENT_IOC_RESET, 0);
    }
}

static void control(struct perf_event *event, uint32_t request)
{
    if (request == PERF_EVENT_IOC_RESET) {
        reset(event);
    } else if (event->counter) {
        event->counter->enabled = request == PERF_EVENT_IOC_ENABLE;
    } else {
        event->enabled = request == PERF_EVENT_IOC_ENABLE;
        if (!event->standalone)
            sys(ioctl, kernel_descriptor(event), request, 0);
    }
}

void group_control(struct perf_event *event, uint32_t request, bool whole_group)
{
    struct perf_event *leader = event->leader;

    control(whole_group ? leader : event, request);
    for (struct perf_event *member = leader->next_member; whole_group && member;
         member = member->next_member)
        control(member, request);
    if (request == PERF_EVENT_IOC_RESET)
        return;
    if (whole_group || event == leader)
        group_schedule(leader);
    else
        schedule(event, event_is_enabled(event) && event_is_enabled(leader));
}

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
static bool count_in_kernel(const struct perf_event *event, uint64_t *count)
{
    uint64_t words[MOST_WORDS] = {0};
    unsigned stride = 1 + bits_of(event->read_format, PERF_FORMAT_ID | PERF_FORMAT_LOST);
    unsigned index = 0;
    long size = sys(read, kernel_descriptor(event), words, sizeof words);

    if (event->read_format & PERF_FORMAT_GROUP)
        index = 1 + bits_of(event->read_format, TIMES);
    for (const struct perf_event *member = event->leader;
         index && !event->standalone && member != event; member = member->next_member)
        index += member->counter ? 0 : stride;
    *count = words[index % MOST_WORDS];
    return size > (long)(index * sizeof *words);
}

static bool put_count(struct answer *answer, const struct perf_event *event)
{
    uint64_t count;

    if (event->counter) {
        counter_update(event->counter);
        count = event->counter->count;
    } else if (!count_in_kernel(event, &count)) {
        return false;
    }
    put(answer, count);
    return true;
}

static void put_times(struct answer *answer, const struct perf_event *event, uint64_t format)
{
    uint64_t time = format & TIMES ? counter_time(event->counter) : 0;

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

void group_read(const struct perf_event *event, struct answer *answer)
{
    uint64_t format = event->read_format;

    answer->count = 0;
    if (!(format & PERF_FORMAT_GROUP)) {
        put_count(answer, event);
        put_times(answer, event, format);
        put_identity(answer, event, format);
        return;
    }
    put(answer, 0);
    put_times(answer, first_virtual_event(event), format);
    for (const struct perf_event *member = event->leader; member; member = member->next_member) {
        answer->words[0]++;
        if (!put_count(answer, member)) {
            answer->count = 0; /* end of file, as from an event that has lost its counter */
            return;
        }
        put_identity(answer, member, format);
    }
}
