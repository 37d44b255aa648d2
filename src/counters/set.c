#include "counters/set.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>

bool set_add(struct counter_set *set, struct listed_event listed, size_t *index,
             struct error *error)
{
    struct set_event event = {.joins_previous = listed.joins_previous};

    if (!event_resolve(set->machine, listed.text, &set->arena, &event.resolved, error))
        return false;
    for (*index = listed.in_braces ? set->events.count : 0; *index < set->events.count; ++*index)
        if (strcmp(set->events.items[*index].resolved.name, event.resolved.name) == 0) {
            array_free(&event.resolved.parts);
            return true;
        }
    event.now = xcalloc(event.resolved.parts.count + 1, sizeof *event.now);
    event.before = xcalloc(event.resolved.parts.count + 1, sizeof *event.before);
    array_push(&set->events, event);
    return true;
}

static const char *explain(struct counter_set *set, const struct event *event,
                           const struct group *group, int error)
{
    if (!set->knows_permissions)
        permissions_read(&set->permissions, set->machine->root);
    set->knows_permissions = true;
    struct obstacle found = obstacle_find(set->machine, &set->permissions, event, group, error);
    return arena_printf(&set->arena, "%s; %s", found.cause, found.fix);
}

static void add_to_group(struct counter_set *set, struct set_group *open, size_t index)
{
    struct set_event *event = &set->events.items[index];
    const struct event *encoded = &event->resolved.parts.items[open->part].event;
    int result = group_add(&open->group, encoded);

    /* The clocks run in both modes whatever they are told, so asking for less loses nothing. */
    if (result == -EACCES && encoded->nanoseconds) {
        struct event modest = *encoded;
        event_set_modes(&modest, MODE_USER);
        result = group_add(&open->group, &modest);
    }
    if (result == 0)
        open->events[open->group.count - 1] = index;
    else if (result == -EINVAL && open->group.count && counter_probe(encoded) == 0)
        event->missing = "it does not fit in its group; put fewer events between the braces";
    else if (result != -ESRCH) /* a thread that has just ended */
        event->missing = explain(set, encoded, &open->group, result);
}

static const struct event_part *part_of(const struct counter_set *set, size_t index, size_t part)
{
    const struct set_event *event = &set->events.items[index];

    return !event->missing && part < event->resolved.parts.count
               ? &event->resolved.parts.items[part]
               : NULL;
}

/* One group for one part of the events from `first` up to `end`. */
static void open_group(struct counter_set *set, size_t first, size_t end, size_t part,
                       struct group group)
{
    struct set_group open = {.group = group, .part = part};

    for (size_t index = first; index < end; index++)
        if (part_of(set, index, part) && part_of(set, index, part)->cpu == group.cpu)
            add_to_group(set, &open, index);
    if (open.group.count)
        array_push(&set->groups, open);
}

static void open_together(struct counter_set *set, size_t first, size_t end, const pid_t *threads,
                          size_t thread_count, unsigned flags)
{
    for (size_t part = 0; part < set->machine->pmu_count; part++)
        for (size_t i = 0; i < thread_count; i++)
            open_group(set, first, end, part, GROUP_OF_THREAD(threads[i], flags));
    for (size_t index = first; index < end; index++)
        for (size_t part = 0; part_of(set, index, part); part++)
            if (part_of(set, index, part)->cpu >= 0)
                open_group(set, index, index + 1, part,
                           GROUP_OF_CPU(part_of(set, index, part)->cpu, GROUP_STOPPED));
}

void set_open(struct counter_set *set, const pid_t *threads, size_t thread_count, bool at_exec)
{
    unsigned flags = GROUP_INHERIT | (at_exec ? GROUP_FROM_EXEC : GROUP_STOPPED);
    struct rlimit usual = {0};

    array_each (event, &set->events) {
        event->missing = event->resolved.missing;
        memset(event->now, 0, event->resolved.parts.count * sizeof *event->now);
    }
    /* Only while opening: a program that we start later must not inherit the higher limit. */
    bool raised = getrlimit(RLIMIT_NOFILE, &usual) == 0 &&
                  setrlimit(RLIMIT_NOFILE, &(struct rlimit){usual.rlim_max, usual.rlim_max}) == 0;
    for (size_t first = 0, end = 1; first < set->events.count; first = end++) {
        while (end < set->events.count && set->events.items[end].joins_previous)
            end++;
        open_together(set, first, end, threads, thread_count, flags);
    }
    if (raised)
        setrlimit(RLIMIT_NOFILE, &usual);
}

void set_start(struct counter_set *set)
{
    array_each (open, &set->groups)
        if (!(open->group.flags & GROUP_FROM_EXEC))
            group_enable(&open->group);
}

static void add_reading(struct reading *sum, struct reading more)
{
    sum->count += more.count;
    sum->enabled += more.enabled;
    sum->running += more.running;
}

static void read_group(struct counter_set *set, const struct set_group *open)
{
    enum {
        MOST_TRIES = 1000
    };
    struct reading readings[GROUP_MOST_EVENTS];
    int result, tries = 0;

    /* ECHILD: a child is half-way through taking or dropping its copy of the group. */
    while ((result = group_read(&open->group, readings)) == -ECHILD && ++tries < MOST_TRIES)
        continue;
    for (size_t i = 0; i < open->group.count; i++) {
        struct set_event *event = &set->events.items[open->events[i]];
        if (result)
            event->missing =
                explain(set, &event->resolved.parts.items[open->part].event, &open->group, result);
        else
            add_reading(&event->now[open->part], readings[i]);
    }
}

void set_read(struct counter_set *set)
{
    array_each (event, &set->events) {
        size_t size = event->resolved.parts.count * sizeof *event->now;
        memcpy(event->before, event->now, size);
        memset(event->now, 0, size);
    }
    array_each (open, &set->groups)
        read_group(set, open);
}

static struct reading part_reading(const struct set_event *event, size_t part, bool last_interval)
{
    return last_interval ? reading_since(event->before[part], event->now[part]) : event->now[part];
}

static void add_estimate(struct counter_value *value, struct reading reading)
{
    value->count += reading_estimate(reading);
    if (reading_coverage(reading) < value->coverage)
        value->coverage = reading_coverage(reading);
}

struct counter_value set_value(struct counter_set *set, size_t index, bool last_interval)
{
    const struct set_event *event = &set->events.items[index];
    struct counter_value value = {.missing = event->missing, .coverage = 1};
    struct reading on_cores = {0};

    if (value.missing)
        return value;
    for (size_t part = 0; part < event->resolved.parts.count; part++) {
        struct reading reading = part_reading(event, part, last_interval);
        if (event->resolved.parts.items[part].cpu >= 0)
            add_estimate(&value, reading);
        else
            on_cores = part ? reading_across_cores(on_cores, reading) : reading;
    }
    /* Time on another kind of core looks like time without a counter, but must not be scaled. */
    bool one_kind = set->machine->pmu_count > event->resolved.parts.count;
    add_estimate(&value, on_cores);
    if (one_kind && on_cores.enabled)
        value = (struct counter_value){.count = on_cores.count, .coverage = value.coverage > 0};
    if (value.coverage == 0)
        value.missing = explain(set, &event->resolved.parts.items[0].event, NULL, ENODATA);
    return value;
}

void set_close(struct counter_set *set)
{
    array_each (open, &set->groups)
        group_close(&open->group);
    array_free(&set->groups);
}

void set_free(struct counter_set *set)
{
    set_close(set);
    array_each (event, &set->events) {
        array_free(&event->resolved.parts);
        free(event->now);
        free(event->before);
    }
    array_free(&set->events);
    arena_free(&set->arena);
}
