#include "engine/translate/stacks.h"

#include <sys/mman.h>

#include "engine/core/recorder.h"
#include "engine/core/requests.h"
#include "engine/translate/emit.h"
#include "engine/translate/tally.h"

/* A flush must be able to rebuild the deepest stack and still have room. */
#define MAX_DEPTH (MAX_CONTEXTS / 2)
#define SPARE_CONTEXTS 1024U
#define CONTEXT_HINTS 16384U /* just below the frames */

struct call_frame {
    uint64_t sp; /* at its entry */
    uint64_t function;
    struct source *source;
    uint32_t context;
    bool inside_chosen;
};

_Static_assert(offsetof(struct thread, totals[EVENT_INSTRUCTIONS]) == THREAD_INSTRUCTIONS &&
                   TOTAL_LANES == 4 && offsetof(struct thread, frame) == THREAD_FRAME &&
                   offsetof(struct thread, current_function) == THREAD_CURRENT_FUNCTION &&
                   offsetof(struct thread, total_credited) == THREAD_TOTAL_CREDITED &&
                   THREAD_COUNTERS + CONTEXTS_OFFSET + offsetof(struct context, instructions) ==
                       THREAD_CONTEXT_INSTRUCTIONS &&
                   sizeof(struct context) == 40 && sizeof(struct call_frame) == FRAME_SIZE &&
                   offsetof(struct call_frame, function) == FRAME_FUNCTION &&
                   offsetof(struct call_frame, context) == FRAME_CONTEXT,
               "return_helper knows this layout");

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

static inline void settle(struct thread *thread)
{
    uint64_t total = thread_total(thread, EVENT_INSTRUCTIONS);

    if (thread->frame && is_counted(thread->frame))
        contexts_of(thread)[thread->frame->context].instructions += total - thread->total_credited;
    thread->total_credited = total;
}

void stacks_settle(struct thread *thread)
{
    settle(thread);
}

/* A guess at each (parent, function) pair's context, which saves walking the list of children. */
static uint32_t *hint_for(const struct thread *thread, uint32_t parent, uint64_t function)
{
    return (uint32_t *)thread->frames - 1 - (parent * 4 + (function >> 4) * 5) % CONTEXT_HINTS;
}

static bool is_context(const struct context *context, uint32_t parent, uint64_t function,
                       uint32_t mapping)
{
    return !((context->parent ^ parent) | (context->address ^ function) |
             (context->mapping ^ mapping));
}

static uint32_t child_context(struct thread *thread, uint32_t parent, uint64_t function,
                              uint32_t mapping)
{
    struct context *contexts = contexts_of(thread);
    uint32_t found = contexts[parent].first_child;

    while (found && !is_context(&contexts[found], parent, function, mapping))
        found = contexts[found].next_sibling;
    if (!found) {
        found = (uint32_t)CONTEXT_COUNT(contexts) + 1;
        contexts[found] = (struct context){.address = function,
                                           .mapping = mapping,
                                           .parent = parent,
                                           .next_sibling = contexts[parent].first_child};
        CONTEXT_COUNT(contexts) = contexts[parent].first_child = found;
        thread->wants_engine |= !stacks_have_room(thread);
    }
    return *hint_for(thread, parent, function) = found;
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

static bool is_on_stack(const stack_t *stack, uint64_t sp)
{
    return sp - (uint64_t)stack->ss_sp < stack->ss_size;
}

/* Frames on the signal stack are taken to lie below the one that was interrupted. */
static uint64_t ordered(const struct thread *thread, uint64_t sp)
{
    return is_on_stack(&thread->signal_stack, sp) ? sp + thread->signal_stack_shift : sp;
}

static inline void switch_to(struct thread *thread, struct call_frame *frame)
{
    thread->frame = frame;
    thread->current_function = frame->function;
    thread->inside_chosen = frame->inside_chosen;
}

__attribute__((noinline)) static void arrive(struct thread *thread, const struct place *place,
                                             uint64_t sp)
{
    struct call_frame *top = thread->frame;
    struct call_frame *frame;

    sp = ordered(thread, sp);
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
    switch_to(thread, frame);
}

/* Nearly every arrival is a plain call or return, and takes one of these two short ways. */
static inline bool arrive_by_call(struct thread *thread, const struct place *place, uint64_t sp)
{
    struct call_frame *top = thread->frame;
    uint32_t hint = *hint_for(thread, top->context, place->function);
    struct context *context = &contexts_of(thread)[hint];

    if (sp >= top->sp || top - thread->frames >= (ptrdiff_t)MAX_DEPTH || options.only ||
        !is_context(context, top->context, place->function, place->mapping))
        return false;
    settle(thread);
    context->calls++;
    top[1] = (struct call_frame){sp, place->function, place->source, hint, false};
    switch_to(thread, top + 1);
    return true;
}

static inline bool arrive_by_return(struct thread *thread, const struct place *place, uint64_t sp)
{
    struct call_frame *caller = thread->frame;

    if (sp != caller->sp + 8)
        return false;
    do {
        caller--;
    } while (caller->sp < sp);
    if (caller->function != place->function)
        return false;
    settle(thread);
    switch_to(thread, caller);
    return true;
}

/* For a return to a function that is not yet known. Its block will say which. */
static void leave_frames(struct thread *thread, uint64_t sp)
{
    struct call_frame *top = thread->frame;

    settle(thread);
    while (top->sp < ordered(thread, sp))
        top--;
    switch_to(thread, top);
}

static void arrive_from_cache(struct thread *thread, uint32_t reference, uint64_t sp)
{
    const struct place *place = heap_object(reference);

    if (!reference)
        leave_frames(thread, sp);
    else if (is_on_stack(&thread->signal_stack, sp) ||
             !(place->is_entry ? arrive_by_call(thread, place, sp)
                               : arrive_by_return(thread, place, sp)))
        arrive(thread, place, sp);
}

/* Within a function, only a return can change the frame, and that has been seen to. */
void emit_arrival(const struct place *place)
{
    uint8_t *skip;

    if (place && place->is_entry)
        emit_helper_call(place);
    if (!place || place->is_entry)
        return;
    emit_borrow_rcx();
    emit_load(RCX, offsetof(struct thread, current_function));
    emit_constant(R11, -place->function);
    EMIT(0x4a, 0x8d, 0x0c, 0x19, /* lea rcx, [rcx + r11] */
         0xe3, 0);               /* jrcxz */
    skip = out - 1;
    emit_helper_call(place);
    *skip = (uint8_t)(out - skip - 1);
    emit_return_rcx();
}

void emit_return_to(const struct place *place)
{
    struct place *within;

    if (!place)
        return;
    within = heap_allocate(sizeof *within);
    *within = *place;
    within->is_entry = false;
    if (options.only)
        emit_helper_call(within);
    else
        emit_return_helper_call(within);
}

void emit_return_to_anywhere(void)
{
    if (options.stacks || options.only)
        emit_helper_call(cache.heap);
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
        thread->frames = (struct call_frame *)((uint32_t *)reserve_memory(
                                                   CONTEXT_HINTS * sizeof(uint32_t) +
                                                       (MAX_DEPTH + 1) * sizeof *thread->frames,
                                                   PAGE_BYTES) +
                                               CONTEXT_HINTS);
    if (!thread->frame)
        thread->frame = thread->frames;
    thread->frames[0] = (struct call_frame){.sp = UINT64_MAX, .function = UINT64_MAX};
    thread->current_function = thread->frame->function;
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
