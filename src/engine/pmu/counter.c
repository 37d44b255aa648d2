#include "engine/pmu/counter.h"

#include <time.h>

#include "engine/core/recorder.h"
#include "engine/translate/tally.h"
#include "engine/translate/world.h"

struct virtual_counter *counter_with_id(uint64_t id)
{
    struct virtual_counter *counter = &ledger->pmu.counters[id % VIRTUAL_COUNTERS];

    return id && counter->id == id ? counter : NULL;
}

uint32_t counter_number(const struct virtual_counter *counter)
{
    return (uint32_t)(counter - ledger->pmu.counters);
}

void counters_collect(struct thread *thread)
{
    struct attachments *attachments = &thread->attachments;
    uint64_t news[EVENT_COUNT];

    for (unsigned event = 0; event < EVENT_COUNT; event++) {
        news[event] = thread_total(thread, event) - thread->totals_collected[event];
        thread->totals_collected[event] += news[event];
    }
    for (uint32_t i = attachments->count; i-- > 0;) {
        struct virtual_counter *counter = counter_with_id(attachments->items[i].id);

        if (!counter)
            attachments->items[i] = attachments->items[--attachments->count];
        else if (counter->running || attachments->items[i].started_in == counter->period)
            counter->count += news[counter->event % EVENT_COUNT];
    }
}

static bool adds_to(const struct thread *thread, const struct virtual_counter *counter)
{
    for (uint32_t i = 0; thread->alive && i < thread->attachments.count; i++)
        if (thread->attachments.items[i].id == counter->id)
            return true;
    return false;
}

static void collect_from(struct thread *thread)
{
    if (thread->in_cache)
        world_stop();
    if (thread != this_thread())
        thread_settle(thread);
    counters_collect(thread);
}

void counter_update(const struct virtual_counter *counter)
{
    if (!counter->settings.inherited_by_threads && adds_to(this_thread(), counter)) {
        counters_collect(this_thread());
        return;
    }
    for (struct thread *thread = threads; thread; thread = thread->next)
        if (adds_to(thread, counter))
            collect_from(thread);
}

static uint64_t now(void)
{
    struct timespec time = {0};

    sys(clock_gettime, CLOCK_MONOTONIC, &time);
    return (uint64_t)(time.tv_sec * 1000000000 + time.tv_nsec);
}

uint64_t counter_time(const struct virtual_counter *counter)
{
    uint64_t since = counter->running_since;

    return counter->time + (since ? now() - since : 0);
}

void counter_set_running(struct virtual_counter *counter, bool running)
{
    counter_update(counter);
    counter->running = running;
    counter->period++;
    counter->time = counter_time(counter);
    counter->running_since = running ? now() : 0;
}

/* An id ends in its counter's number. */
static struct virtual_counter *claim(void)
{
    uint64_t first = VIRTUAL_ID_TAG << VIRTUAL_ID_SHIFT | ++ledger->pmu.ids_used * VIRTUAL_COUNTERS;

    for (uint32_t i = 0; i < VIRTUAL_COUNTERS; i++) {
        struct virtual_counter *counter = &ledger->pmu.counters[i];
        uint64_t free = 0;

        if (!counter->id && atomic_compare_exchange_strong(&counter->id, &free, first + i))
            return counter;
    }
    return NULL;
}

struct virtual_counter *counter_open(struct thread *thread, enum exact_event event,
                                     struct counter_settings settings)
{
    struct attachments *attachments = &thread->attachments;
    struct virtual_counter *counter;

    /* Only now does the program begin to pay for running totals. */
    if (!(tallied_events >> event & 1)) {
        world_stop();
        tallied_events |= 1U << event;
        world_flush();
    }
    collect_from(thread);
    counter = attachments->count < COUNTERS_PER_THREAD ? claim() : NULL;
    if (!counter)
        return NULL;
    counter->count = counter->time = counter->running_since = 0;
    counter->holders = counter->period = 1;
    counter->running = counter->enabled = false;
    counter->event = (uint8_t)event;
    counter->tid = thread->tid;
    counter->settings = settings;
    attachments->items[attachments->count++] = (struct attachment){.id = counter->id};
    return counter;
}

void counter_let_go(struct virtual_counter *counter)
{
    if (--counter->holders == 0)
        counter->id = 0;
}

void counters_pass_on(struct thread *child, bool is_thread)
{
    struct attachments *attachments = &child->attachments;

    for (unsigned event = 0; event < EVENT_COUNT; event++)
        child->totals_collected[event] = thread_total(child, event);
    for (uint32_t i = attachments->count; i-- > 0;) {
        const struct virtual_counter *counter = counter_with_id(attachments->items[i].id);

        if (!counter || !(is_thread ? counter->settings.inherited_by_threads
                                    : counter->settings.inherited_by_processes))
            attachments->items[i] = attachments->items[--attachments->count];
    }
}

/* A child's exec starts only its own share, and the thread that it came from stays uncounted. */
static void start_on_exec(struct virtual_counter *counter, struct attachment *attachment, int tid)
{
    if (counter->tid == tid)
        counter->enabled = counter->running = true;
    attachment->started_in = counter->period;
    if (!counter->running_since)
        counter->running_since = now();
}

void counters_resume_after_exec(struct thread *thread, const struct attachments *attachments)
{
    for (uint32_t i = 0; i < attachments->count; i++) {
        struct attachment attachment = attachments->items[i];
        struct virtual_counter *counter = counter_with_id(attachment.id);

        if (!counter || counter->settings.ends_on_exec)
            continue;
        tallied_events |= 1U << counter->event % EVENT_COUNT;
        if (counter->settings.starts_on_exec && !attachment.past_exec)
            start_on_exec(counter, &attachment, thread->tid);
        attachment.past_exec = true;
        thread->attachments.items[thread->attachments.count++] = attachment;
    }
}
