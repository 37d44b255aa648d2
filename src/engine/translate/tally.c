#include "engine/translate/tally.h"

#include "engine/core/recorder.h"
#include "engine/translate/emit.h"

unsigned tallied_events;
static struct amounts *counter_amounts;

struct amounts amounts_of(struct run_size size, enum run_ending ending)
{
    return (struct amounts){{
        [EVENT_INSTRUCTIONS] = size.instructions,
        [EVENT_BRANCHES] = ending != ENDS_FALLING,
        [EVENT_CONDITIONAL_BRANCHES] = ending == ENDS_CONDITIONAL,
        [EVENT_LOADS] = size.loads,
        [EVENT_STORES] = size.stores,
    }};
}

static uint32_t with_amounts(uint32_t counter, struct amounts amounts)
{
    if (tallied_events && !counter_amounts)
        counter_amounts = reserve_memory(MAX_COUNTERS * sizeof amounts, PAGE_BYTES);
    if (tallied_events)
        counter_amounts[counter] = amounts;
    return counter;
}

uint32_t counter_new(struct amounts amounts)
{
    return with_amounts(record_counter(amounts.of[EVENT_INSTRUCTIONS]), amounts);
}

uint32_t busy_counter_new(struct amounts amounts)
{
    return with_amounts(record_busy_counter(amounts.of[EVENT_INSTRUCTIONS]), amounts);
}

static int32_t tallied_amount(uint32_t counter, unsigned event)
{
    return tallied_events >> event & 1 ? counter_amounts[counter].of[event] : 0;
}

void tick(struct thread *thread, uint32_t counter, int64_t times)
{
    thread_counters(thread)[counter] += (uint64_t)times;
    if (thread->inside_chosen)
        thread_counters(thread)[CHOSEN_BANK + counter] += (uint64_t)times;
    for (unsigned event = 0; tallied_events >> event; event++)
        thread->totals[event][0] += (uint64_t)(times * tallied_amount(counter, event));
}

static uint32_t counter_offset(uint32_t counter)
{
    return THREAD_COUNTERS + 8 * counter;
}

/* Neighbouring counters add to different lanes, so that one need not wait for the other. */
static uint32_t total_offset(uint32_t counter, unsigned event)
{
    return (uint32_t)offsetof(struct thread, totals) +
           8 * (event * TOTAL_LANES + counter % TOTAL_LANES);
}

static inline void emit_add_through(enum reg free, uint32_t offset, int32_t amount)
{
    bool small = amount == (int8_t)amount;
    uint8_t *next = store_thread_access(out, 0x8b, free, offset);

    *next++ = free >= R8 ? 0x4d : 0x48; /* lea free, [free + amount] */
    *next++ = 0x8d;
    *next++ = (uint8_t)((small ? 0x40 : 0x80) | (free & 7U) << 3 | (free & 7U));
    if (free == R12)
        *next++ = 0x24;
    store_32(next, (uint64_t)amount);
    out = store_thread_access(next + (small ? 1 : 4), 0x89, free, offset);
}

/* Returns the jump's displacement, for end_if_chosen. It takes rcx. */
static uint8_t *begin_if_chosen(void)
{
    emit_load(RCX, offsetof(struct thread, inside_chosen));
    EMIT(0xe3, 0); /* jrcxz */
    return out - 1;
}

static void end_if_chosen(uint8_t *displacement)
{
    *displacement = (uint8_t)(out - displacement - 1);
}

static void emit_chosen_count(uint32_t counter)
{
    uint8_t *skip;

    if (!options.only)
        return;
    emit_save(RCX, THREAD_SAVED_SCRATCH);
    skip = begin_if_chosen();
    emit_add_through(RCX, counter_offset(CHOSEN_BANK + counter), 1);
    end_if_chosen(skip);
    emit_load(RCX, THREAD_SAVED_SCRATCH);
}

void emit_count_over_flags(uint32_t counter)
{
    emit_chosen_count(counter);
    for (unsigned event = 0; tallied_events >> event; event++) {
        if (!tallied_amount(counter, event))
            continue;
        emit_thread_access(0x81, 0, total_offset(counter, event)); /* add */
        emit_32((uint64_t)tallied_amount(counter, event));
    }
    emit_thread_access(0xff, 0, counter_offset(counter)); /* inc */
}

void emit_count_through(enum reg free, uint32_t counter)
{
    emit_chosen_count(counter);
    for (unsigned event = 0; tallied_events >> event; event++)
        if (tallied_amount(counter, event))
            emit_add_through(free, total_offset(counter, event), tallied_amount(counter, event));
    emit_add_through(free, counter_offset(counter), 1);
}

void emit_count(uint32_t counter)
{
    emit_save(R11, THREAD_SAVED_R11);
    emit_count_through(R11, counter);
    emit_load(R11, THREAD_SAVED_R11);
}

static void emit_add_r11(uint32_t counter)
{
    emit_load(RCX, counter_offset(counter));
    EMIT(0x4a, 0x8d, 0x0c, 0x19); /* lea rcx, [rcx + r11] */
    emit_save(RCX, counter_offset(counter));
}

void emit_count_r11(uint32_t counter)
{
    emit_add_r11(counter);
    if (options.only) {
        uint8_t *skip = begin_if_chosen();

        emit_add_r11(CHOSEN_BANK + counter);
        end_if_chosen(skip);
    }
}
