#include "regions/record.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "regions/names.h"
#include "regions/process.h"
#include "regions/segment.h"

_Static_assert(TARE_MIGRATION == 1 << (PASS_MIGRATED - 1) &&
                   TARE_INTERRUPT == 1 << (PASS_INTERRUPTED - 1),
               "a disturbance's bit follows from its kind");

/* Only this thread writes a cell, so no instruction needs a lock. */
#define put(word, value) __atomic_store_n(word, value, __ATOMIC_RELAXED)

static inline void add_value(struct cell *cell, unsigned kind, size_t counter, uint64_t value)
{
    struct moments *moments = &cell->moments[kind][counter];
    if (value < moments->min || !moments->passes)
        put(&moments->min, value);
    if (value > moments->max)
        put(&moments->max, value);
    put(&moments->sum, moments->sum + value);
    double real = (double)(int64_t)value, squares = moments->squares + real * real;
    __atomic_store(&moments->squares, &squares, __ATOMIC_RELAXED);
    uint64_t *bucket = &cell->buckets[counter][bucket_of(value)];
    put(bucket, *bucket + 1);
    shared_store(&moments->passes, moments->passes + 1);
}

static void add_last_pass(const struct thread *thread, struct cell *cell)
{
    const uint64_t *values = thread->last;
    unsigned disturbances = (unsigned)thread->last_disturbances;
    unsigned kind = (unsigned)__builtin_ffs((int)disturbances);
    add_value(cell, kind, COUNTER_TIME, values[COUNTER_TIME]);
    add_value(cell, kind, COUNTER_CPU_TIME, values[COUNTER_CPU_TIME]);
    if (disturbances || values[COUNTER_ALLOCATIONS])
        for (size_t i = COUNTER_SWITCHES; i < COUNTER_FIRST_EVENT; i++)
            if (values[i])
                add_value(cell, kind, i, values[i]);
    for (size_t i = COUNTER_FIRST_EVENT; i < COUNTER_FIRST_EVENT + thread->last_event_count; i++)
        add_value(cell, kind, i, values[i]);
    for (; disturbances; disturbances &= disturbances - 1) {
        uint64_t *passes = &cell->disturbed[__builtin_ffs((int)disturbances)];
        put(passes, *passes + 1);
    }
    shared_store(&cell->passes[kind], cell->passes[kind] + 1);
}

static inline uint64_t difference(const struct tally *end, const struct tally *begin, size_t place)
{
    int64_t value = end->of[place] - begin->of[place];
    return value > 0 ? (uint64_t)value : 0;
}

static void set_last_pass(struct thread *thread, const struct tally *end, const struct tally *begin)
{
    uint64_t *values = thread->last;
    uint64_t time = clock_nanoseconds(difference(end, begin, COUNTER_TIME));
    uint64_t away = difference(end, begin, TALLY_AWAY);
    values[COUNTER_TIME] = time;
    values[COUNTER_CPU_TIME] = time - MIN(away, time);
#pragma GCC unroll 5
    for (size_t i = COUNTER_SWITCHES; i < COUNTER_FIRST_EVENT; i++)
        values[i] = (uint64_t)(end->of[i] - begin->of[i]);
    uint64_t disturbances = (values[COUNTER_MIGRATIONS] ? TARE_MIGRATION : 0U) |
                            (values[COUNTER_SWITCHES] ? TARE_CONTEXT_SWITCH : 0U) |
                            (values[COUNTER_FAULTS] ? TARE_PAGE_FAULT : 0U);
    /* Events that ran for part of a pass are left out of it: a guess would pass for a count. */
    size_t events = difference(end, begin, TALLY_UNCOUNTED) ? 0 : thread->events.count;
    if (difference(end, begin, TALLY_MULTIPLEXED)) {
        disturbances |= TARE_MULTIPLEXING;
        events = 0;
    }
    for (size_t i = 0; i < events; i++) {
        values[COUNTER_FIRST_EVENT + i] = difference(end, begin, COUNTER_FIRST_EVENT + i);
        if (i == thread->events.interrupts && values[COUNTER_FIRST_EVENT + i])
            disturbances |= TARE_INTERRUPT;
    }
    thread->last_event_count = events;
    thread->last_disturbances = disturbances;
}

void record_pass(struct thread *thread, const struct tare_region *region, const struct tally *end,
                 const struct tally *begin)
{
    if (region == &trial_region)
        return;
    set_last_pass(thread, end, begin);
    thread->last_region = region;
    struct cell **cell = &thread->cells[region->index];
    if (*cell || (*cell = segment_claim_cell(region->index)))
        add_last_pass(thread, *cell);
    else
        count_problem(PROBLEM_NO_ROOM);
}

int tare_last(struct tare_values *values)
{
    if (!values || values->size < sizeof values->size)
        return -EINVAL;
    const struct thread *thread = self.thread;
    if (!thread || !thread->last_region)
        return -ENODATA;
    struct tare_values all = {
        .size = values->size,
        .region = thread->last_region->name,
        .disturbances = thread->last_disturbances,
        .nanoseconds = thread->last[COUNTER_TIME],
        .cpu_nanoseconds = thread->last[COUNTER_CPU_TIME],
        .context_switches = thread->last[COUNTER_SWITCHES],
        .migrations = thread->last[COUNTER_MIGRATIONS],
        .page_faults = thread->last[COUNTER_FAULTS],
        .has_allocations = thread->allocations != NULL,
        .allocations = thread->last[COUNTER_ALLOCATIONS],
        .allocated_bytes = thread->last[COUNTER_ALLOCATED_BYTES],
        .event_count = thread->last_event_count,
    };
    for (size_t i = 0; i < all.event_count; i++) {
        all.event_names[i] = event_choice.events[i].name;
        all.events[i] = thread->last[COUNTER_FIRST_EVENT + i];
    }
    memset(values, 0, all.size);
    memcpy(values, &all, MIN(all.size, sizeof all));
    return 0;
}
