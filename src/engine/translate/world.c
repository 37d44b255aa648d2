#include "engine/translate/world.h"

#include "engine/core/recorder.h"
#include "engine/memory/simulate.h"
#include "engine/translate/body.h"
#include "engine/translate/emit.h"
#include "engine/translate/lookup.h"
#include "engine/translate/pages.h"
#include "engine/translate/returns.h"
#include "engine/translate/rseq.h"
#include "engine/translate/stacks.h"
#include "engine/translate/unit.h"

#define YIELDS_PER_KICK 1000U

struct stop {
    struct stop *next;
    uint32_t counter;
    uint16_t offset;
    bool counted;
};

static uint32_t stop_counter(struct node *node, unsigned offset, bool counted)
{
    struct stop *stop = node->stops;
    struct stop_entry *entry;
    struct amounts amounts;

    while (stop && (stop->offset != offset || stop->counted != counted))
        stop = stop->next;
    if (stop)
        return stop->counter;
    entry = record_append(ENTRY_STOP, sizeof *entry);
    entry->block = node->body->number;
    entry->unit = node->unit ? node->unit->number : RECORD_NONE;
    entry->node = node->unit ? (uint16_t)(node - node->unit->nodes) : 0;
    entry->prefix = body_prefix_size(node->body, offset);
    entry->counted = counted;
    amounts =
        amounts_plus(amounts_of(entry->prefix, ENDS_FALLING), -counted, body_amounts(node->body));
    if (node->unit)
        amounts = amounts_plus(
            amounts, 1,
            node->unit->potentials[counted ? FLOW_AFTER(entry->node) : FLOW_BEFORE(entry->node)]);
    entry->counter = counter_new(amounts);
    record_publish();
    stop = heap_allocate(sizeof *stop);
    *stop = (struct stop){node->stops, entry->counter, (uint16_t)offset, counted};
    node->stops = stop;
    return stop->counter;
}

static void stop_within(struct thread *thread, struct node *node, unsigned offset, unsigned flags)
{
    const struct block_entry *entry = node->body->entry;

    tick(thread, stop_counter(node, offset, flags & MARK_COUNTED), 1);
    if (flags & MARK_REPEATING)
        tick(thread, entry->counter + 1, (int64_t)(thread->rep_count - thread->registers[RCX]));
    thread->pc = entry->address + offset;
}

void thread_settle(struct thread *thread)
{
    struct body *body = heap_object(thread->exit);

    switch (thread->exit & EXIT_KIND_MASK) {
    case EXIT_TO_BLOCK:
        thread->pc = ((struct block *)heap_object(thread->exit))->address;
        break;
    case EXIT_HOT:
        stop_within(thread, &body->node, 0, MARK_COUNTED);
        break;
    case EXIT_STALE:
        thread->pc = body->block->address;
        break;
    case EXIT_ABORTED:
        stop_within(thread, &body->node, 0, MARK_COUNTED);
        if (rseq_abort_address(thread->pc))
            thread->pc = rseq_abort_address(thread->pc);
        break;
    case EXIT_STOPPED:
        stop_within(thread, heap_object(thread->stopped_at->node), thread->stopped_offset,
                    thread->stopped_at->flags);
        break;
    default:
        break;
    }
    thread->exit = EXIT_NONE;
    if (thread->alive && thread->frame)
        stacks_settle(thread);
}

bool is_kick(const siginfo_t *info)
{
    return info->si_signo == KICK_SIGNAL && info->si_code == SI_QUEUE &&
           info->si_value.sival_ptr == &threads;
}

void thread_kick(struct thread *thread)
{
    siginfo_t info = {.si_signo = KICK_SIGNAL, .si_code = SI_QUEUE};

    info.si_value.sival_ptr = &threads;
    thread->kicked = true;
    if (sys(rt_tgsigqueueinfo, thread->process->pid, thread->tid, KICK_SIGNAL, &info) == -ESRCH)
        thread->in_cache = false;
}

/* A kick is lost if the same signal is already pending, so it is repeated. */
void world_stop(void)
{
    for (unsigned round = 0;; round++) {
        bool running = false;

        for (struct thread *thread = threads; thread; thread = thread->next) {
            if (!thread->in_cache)
                continue;
            running = true;
            if (round % YIELDS_PER_KICK == 0)
                thread_kick(thread);
        }
        if (!running)
            break;
        sys(sched_yield);
    }
    for (struct thread *thread = threads; thread; thread = thread->next)
        thread_settle(thread);
}

void world_join(struct thread *thread)
{
    thread->joined = true;
    record_join(thread);
    stacks_join(thread);
    simulation_join(thread);
}

void world_begin(void)
{
    pages_drop_guards();
    cache_empty();
    record_begin();
    blocks_reset();
    bodies_reset();
    pages_reset();
    units_reset();
    emit_into(&cache.cold);
    emit_exit_routines();
    lookup_reset();
    returns_reset();
    emit_into(NULL);
    for (struct thread *thread = threads; thread; thread = thread->next)
        if (thread->alive && thread->joined)
            world_join(thread);
}

void world_flush(void)
{
    if (options.trace)
        trace("flush");
    world_stop();
    bodies_note_slots();
    for (struct thread *thread = threads; thread; thread = thread->next)
        if (thread->alive)
            rseq_withdraw(thread);
    record->state = RECORD_FINISHED;
    world_begin();
}
