#include "engine/translate/stacks.h"

#include <sys/mman.h>

#include "engine/core/recorder.h"
#include "engine/core/requests.h"
#include "engine/translate/emit.h"
#include "engine/translate/tally.h"

/* A flush must be able to rebuild the deepest stack and still have room. */
#define MAX_DEPTH (MAX_CONTEXTS / 2)
#define SPARE_CONTEXTS 1024U
#define RED_ZONE 128U

struct call_frame {
    uint64_t sp; /* at its entry */
    uint64_t function;
    struct source *source;
    uint32_t context;
    bool inside_chosen;
};

struct place place_of_address(uint64_t address, struct source *source, uint64_t *end)
{
    struct place place = {source ? source->origin.start : 0, source, source_number(source), false,
                          false};
    size_t low = 0;
    size_t high;

    if (!source)
        return place;
    if (!source->functions)
        source->functions =
            request_functions(&source->origin, source->path, &source->function_count);
    for (high = source->function_count; low < high;) {
        size_t middle = (low + high) / 2;

        if (source->functions[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < source->function_count)
        *end = smaller(*end, source->functions[low].address);
    if (low) {
        place.function = source->functions[low - 1].entry;
        place.chosen = source->functions[low - 1].chosen;
    }
    place.is_entry = place.function == address;
    return place;
}

static struct context *contexts_of(const struct thread *thread)
{
    return (struct context *)((uint8_t *)thread + THREAD_COUNTERS + CONTEXTS_OFFSET);
}

bool stacks_have_room(const struct thread *thread)
{
    return !options.stacks || CONTEXT_COUNT(contexts_of(thread)) < MAX_CONTEXTS - SPARE_CONTEXTS;
}

static bool is_counted(const struct call_frame *frame)
{
    return options.stacks && (frame->inside_chosen || !options.only);
}

void stacks_settle(struct thread *thread)
{
    uint64_t total = thread_total(thread, EVENT_INSTRUCTIONS);

    if (thread->frame && is_counted(thread->frame))
        contexts_of(thread)[thread->frame->context].instructions += total - thread->total_credited;
    thread->total_credited = total;
}

/* The child that was found moves to the front, where the next search is likely to want it. */
static uint32_t child_context(struct thread *thread, uint32_t parent, uint64_t function,
                              uint32_t mapping)
{
    struct context *contexts = contexts_of(thread);
    uint32_t *link = &contexts[parent].first_child;
    uint32_t found;

    while (*link && (contexts[*link].address != function || contexts[*link].mapping != mapping))
        link = &contexts[*link].next_sibling;
    found = *link;
    if (found && link == &contexts[parent].first_child)
        return found;
    if (found) {
        *link = contexts[found].next_sibling;
    } else {
        found = (uint32_t)CONTEXT_COUNT(contexts) + 1;
        contexts[found].address = function;
        contexts[found].mapping = mapping;
        contexts[found].parent = parent;
        CONTEXT_COUNT(contexts) = found;
        thread->wants_engine |= !stacks_have_room(thread);
    }
    contexts[found].next_sibling = contexts[parent].first_child;
    return contexts[parent].first_child = found;
}

/* A function that was entered in the middle gets a frame that the next arrival looks at afresh. */
static struct call_frame *push(struct thread *thread, struct call_frame *top,
                               const struct place *place, uint64_t sp)
{
    struct call_frame *frame = top - thread->frames < (ptrdiff_t)MAX_DEPTH ? top + 1 : top;

    frame->sp = sp - !place->is_entry;
    frame->function = place->function;
    frame->source = place->source;
    frame->inside_chosen = frame[-1].inside_chosen || place->chosen;
    if (options.stacks)
        frame->context = child_context(thread, frame[-1].context, place->function, place->mapping);
    return frame;
}

/* Functions that tail-call one another share a stack pointer. One that comes round again takes up
 * its old frame, or an interpreter's stack would grow for ever. */
static struct call_frame *frame_to_resume(struct call_frame *top, const struct place *place,
                                          uint64_t sp)
{
    if (place->is_entry && sp != top->sp)
        return NULL;
    for (struct call_frame *frame = top; frame->sp == top->sp && frame->sp != UINT64_MAX; frame--)
        if (frame->function == place->function)
            return frame;
    return NULL;
}

static inline void arrive(struct thread *thread, const struct place *place, uint64_t sp)
{
    struct call_frame *top = thread->frame;
    struct call_frame *frame;

    if (sp - (uint64_t)thread->signal_stack.ss_sp < thread->signal_stack.ss_size)
        sp += thread->signal_stack_shift;
    if (top->function == place->function && (place->is_entry ? sp == top->sp : sp != top->sp + 8))
        return;
    stacks_settle(thread);
    while (top->sp < sp)
        top--;
    frame = frame_to_resume(top, place, sp);
    if (!frame)
        frame = push(thread, top, place, sp);
    /* Back at the frame that was on top, a thread is only resuming after a signal. */
    if (place->is_entry && frame != top && is_counted(frame))
        contexts_of(thread)[frame->context].calls++;
    thread->frame = frame;
    thread->inside_chosen = frame->inside_chosen;
}

static void arrive_from_cache(struct thread *thread, uint32_t place, uint64_t sp)
{
    arrive(thread, heap_object(place), sp);
}

void emit_arrival(const struct place *place)
{
    if (place)
        emit_helper_call(place);
}

void stacks_arrive(struct thread *thread)
{
    const struct mapping *mapping = thread->frame ? mapping_at(thread->pc) : NULL;
    uint64_t end = 0;
    struct place place;

    if (!mapping || !(mapping->protection & PROT_EXEC))
        return;
    place = place_of_address(thread->pc, mapping->source, &end);
    arrive(thread, &place, thread->registers[RSP]);
}

void stacks_join(struct thread *thread)
{
    if (!options.stacks && !options.only)
        return;
    tallied_events |= options.stacks ? 1U << EVENT_INSTRUCTIONS : 0;
    thread->helper = arrive_from_cache;
    if (!thread->frames)
        thread->frames = reserve_memory((MAX_DEPTH + 1) * sizeof *thread->frames, PAGE_BYTES);
    if (!thread->frame)
        thread->frame = thread->frames;
    thread->frames[0] = (struct call_frame){.sp = UINT64_MAX, .function = UINT64_MAX};
    thread->total_credited = thread_total(thread, EVENT_INSTRUCTIONS);
    for (struct call_frame *frame = thread->frames + 1; frame <= thread->frame && options.stacks;
         frame++)
        frame->context =
            child_context(thread, frame[-1].context, frame->function, source_number(frame->source));
}

void stacks_enter_signal_stack(struct thread *thread)
{
    uint64_t top = (uint64_t)thread->signal_stack.ss_sp + thread->signal_stack.ss_size;

    thread->signal_stack_shift = thread->registers[RSP] - RED_ZONE - top;
}
