#include "engine/pmu/counter.h"

#include "engine/core/recorder.h"
#include "engine/translate/tally.h"
#include "engine/translate/world.h"

static struct virtual_counter *counter_of(const struct attachment *attachment)
{
    struct virtual_counter *counter = &ledger->pmu.counters[attachment->counter % VIRTUAL_COUNTERS];

    return counter->id == attachment->id ? counter : NULL;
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
        struct virtual_counter *counter = counter_of(&attachments->items[i]);

        if (!counter)
            attachments->items[i] = attachments->items[--attachments->count];
        else if (counter->running || attachments->items[i].started_by_exec)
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
    if (!counter->inherited_by_threads && adds_to(this_thread(), counter)) {
        counters_collect(this_thread());
        return;
    }
    for (struct thread *thread = threads; thread; thread = thread->next)
        if (adds_to(thread, counter))
            collect_from(thread);
}

static struct virtual_counter *claim(void)
{
    uint64_t id = VIRTUAL_ID_TAG << VIRTUAL_ID_SHIFT | ++ledger->pmu.ids_used;

    for (uint32_t i = 0; i < VIRTUAL_COUNTERS; i++) {
        struct virtual_counter *counter = &ledger->pmu.counters[i];
        uint64_t free = 0;

        if (!counter->id && atomic_compare_exchange_strong(&counter->id, &free, id))
            return counter;
    }
    return NULL;
}

struct virtual_counter *counter_open(struct thread *thread, enum exact_event event)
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
    counter->count = 0;
    counter->running = counter->starts_on_exec = false;
    counter->inherited_by_threads = counter->inherited_by_processes = false;
    counter->event = (uint8_t)event;
    attachments->items[attachments->count++] =
        (struct attachment){.id = counter->id, .counter = counter_number(counter)};
    return counter;
}

void counter_close(struct virtual_counter *counter)
{
    counter->id = 0;
}

void counters_pass_on(struct thread *child, bool is_thread)
{
    struct attachments *attachments = &child->attachments;

    for (unsigned event = 0; event < EVENT_COUNT; event++)
        child->totals_collected[event] = thread_total(child, event);
    for (uint32_t i = attachments->count; i-- > 0;) {
        const struct virtual_counter *counter = counter_of(&attachments->items[i]);

        if (!counter ||
            !(is_thread ? counter->inherited_by_threads : counter->inherited_by_processes))
            attachments->items[i] = attachments->items[--attachments->count];
    }
}

void counters_resume_after_exec(struct thread *thread, const struct attachments *attachments)
{
    thread->attachments = *attachments;
    for (uint32_t i = 0; i < attachments->count; i++) {
        const struct virtual_counter *counter = counter_of(&attachments->items[i]);

        if (!counter)
            continue;
        tallied_events |= 1U << counter->event % EVENT_COUNT;
        thread->attachments.items[i].started_by_exec |= counter->starts_on_exec;
    }
}
