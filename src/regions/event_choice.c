/* Finds which of the wanted events this process can count, and how best to read them. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "counters/core/obstacle.h"
#include "regions/clock.h"
#include "regions/events.h"
#include "regions/process.h"
#include "wire/virtual_pmu.h"

/* In order of worth: those at the end give way if the counters are too few. */
#define DEFAULT_EVENTS                                                                             \
    "instructions,cycles,reference_cycles,loads,stores,branch_misses,cache_misses,interrupts"

struct event_choice event_choice;

static struct machine machine;
static struct segment_counter missing[SEGMENT_EVENTS];
static uint32_t missing_count;

/* Whether the virtual PMU of tare count answers it. */
static bool is_virtual(const struct event *event)
{
    struct group group = GROUP_OF_THREAD(0, GROUP_STOPPED);
    uint64_t id = 0;
    if (event->hardware && group_add(&group, event) == 0)
        ioctl(group.fds[0], PERF_EVENT_IOC_ID, &id);
    group_close(&group);
    return is_virtual_event_id(id);
}

/* The one place that says where an event's counts come from. */
static enum region_source event_source(const struct event *event)
{
    if (is_virtual(event))
        return REGION_SOURCE_EXACT;
    return event->hardware ? REGION_SOURCE_PMU : REGION_SOURCE_KERNEL;
}

/* Many processors have no code for loads or stores. The virtual PMU counts them under the cache's
 * names, by which a real one means something else. */
static bool add_by_cache_name(struct group *group, struct event *event)
{
    bool loads = strcmp(event->name, "loads") == 0;
    struct event other;
    if ((!loads && strcmp(event->name, "stores") != 0) ||
        event_lookup(&machine, 0, loads ? "l1_dcache_loads" : "l1_dcache_stores", &other) != 0 ||
        !is_virtual(&other) || group_add(group, &other) != 0)
        return false;
    event->attr = other.attr;
    return true;
}

static void set_name(struct segment_counter *counter, const char *name)
{
    snprintf(counter->name, sizeof counter->name, "%.63s", name);
}

static void leave_out(const char *name, const char *cause_and_fix)
{
    struct segment_counter *counter = &missing[missing_count++];
    set_name(counter, name);
    snprintf(counter->missing, sizeof counter->missing, "%s", cause_and_fix);
}

static void leave_out_for(const struct event *event, int error)
{
    char text[sizeof missing->missing];
    count_shortage(-error);
    leave_out(event->name, obstacle_text(text, sizeof text, &machine, event, error));
}

static bool is_listed(const char *name)
{
    static const char *const always[] = {"none",        "seconds",        "cpu_seconds",
                                         "migrations",  "page_faults",    "context_switches",
                                         "allocations", "allocated_bytes"};
    bool listed = false;
    for (size_t i = 0; i < sizeof always / sizeof *always; i++)
        listed |= strcmp(name, always[i]) == 0;
    for (size_t i = 0; i < event_choice.count; i++)
        listed |= strcmp(name, event_choice.events[i].name) == 0;
    for (size_t i = 0; i < missing_count; i++)
        listed |= strncmp(name, missing[i].name, sizeof missing[i].name - 1) == 0;
    return listed;
}

static void consider(struct group *group, const char *text)
{
    struct event event;
    int error = event_lookup(&machine, 0, text, &event);
    bool unknown = error == -ENOENT;
    if (is_listed(unknown ? text : event.name))
        return;
    /* Regions are about the program's own code, and kernel mode needs privileges. */
    if (!error && !strchr(text, ':'))
        event_set_modes(&event, MODE_USER);
    if (event_choice.count + missing_count == SEGMENT_EVENTS) {
        count_problem(PROBLEM_TOO_MANY_EVENTS);
    } else if (unknown) {
        count_problem(PROBLEM_UNKNOWN_EVENT);
        leave_out(text,
                  "no event has this name; take one from tare events, or a raw code such as r01c4");
    } else if (!settings.perf_event) {
        leave_out(event.name, "TARE_PERF_EVENT is 0; unset it");
    } else if ((error || (error = group_add(group, &event))) && !add_by_cache_name(group, &event)) {
        leave_out_for(&event, error);
    } else {
        event_choice.events[event_choice.count++] = event;
    }
}

static bool first_events_run(uint32_t count)
{
    struct group group = GROUP_OF_THREAD(0, GROUP_STOPPED);
    struct reading readings[SEGMENT_EVENTS];
    for (uint32_t i = 0; i < count; i++)
        group_add(&group, &event_choice.events[i]);
    bool runs = group.count == count && group_enable(&group) == 0 &&
                group_read(&group, readings) == 0 && !reading_never_ran(readings[0]);
    group_close(&group);
    return runs;
}

/* The kernel admits a group that would fit an empty PMU, but a watchdog may hold a counter for
 * good. If not even one event runs, the PMU is only busy, and the group gets its turns. */
static void drop_what_cannot_run(void)
{
    uint32_t count = event_choice.count;
    while (count && !first_events_run(count))
        count--;
    while (count && event_choice.count > count)
        leave_out_for(&event_choice.events[--event_choice.count], -ENODATA);
}

/* The least time that a reading takes, or UINT64_MAX if the method does not work. */
static uint64_t time_method(enum event_method method)
{
    struct thread_events events;
    if (!events_open_by(&events, method))
        return UINT64_MAX;
    uint64_t least = UINT64_MAX;
    for (int i = 0; i < 8; i++) {
        struct event_reading reading = {0};
        uint64_t start = clock_ticks();
        events_read(&events, &reading);
        uint64_t ticks = clock_ticks() - start;
        least = reading.off || reading.failed ? least : MIN(least, ticks);
    }
    events_close(&events);
    return least;
}

/* A hypervisor traps each rdpmc, and then one read of the whole group can be quicker. */
static void choose_method(void)
{
    uint64_t by_page = time_method(EVENTS_BY_PAGE);
    bool may_trap =
        machine.id.virtual_machine && event_source(&event_choice.events[0]) == REGION_SOURCE_PMU;
    event_choice.pages_work = by_page != UINT64_MAX;
    event_choice.pages_preferred =
        event_choice.pages_work && (!may_trap || by_page <= time_method(EVENTS_BY_READ));
}

void events_choose(void)
{
    static char list[sizeof settings.events];
    event_choice.count = missing_count = 0;
    machine_detect(&machine);
    strcpy(list, *settings.events ? settings.events : DEFAULT_EVENTS);
    struct group group = GROUP_OF_THREAD(0, GROUP_STOPPED);
    char *rest;
    for (char *text = strtok_r(list, ", ", &rest); text; text = strtok_r(NULL, ", ", &rest))
        consider(&group, text);
    group_close(&group);
    drop_what_cannot_run();
    event_choice.interrupts = 0;
    while (event_choice.interrupts < event_choice.count &&
           strcmp(event_choice.events[event_choice.interrupts].name, "interrupts") != 0)
        event_choice.interrupts++;
    if (event_choice.count)
        choose_method();
}

uint32_t events_describe(struct segment_counter *counters)
{
    for (uint32_t i = 0; i < event_choice.count; i++) {
        set_name(&counters[i], event_choice.events[i].name);
        counters[i].source = event_source(&event_choice.events[i]);
    }
    memcpy(counters + event_choice.count, missing, missing_count * sizeof *missing);
    return event_choice.count + missing_count;
}
