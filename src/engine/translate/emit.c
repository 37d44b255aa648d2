#include "engine/translate/emit.h"

#include "engine/core/switch.h"

#define CACHE_LINE 64U

uint8_t *out;
static struct area *current;
static const uint8_t *leave, *leave_returning_rcx, *helper_address;

struct area *emit_into(struct area *area)
{
    struct area *previous = current;

    if (previous)
        previous->next = out;
    current = area;
    out = area ? area->next : NULL;
    return previous;
}

void emit_mark(const void *node, unsigned offset, unsigned flags, enum reg scratch)
{
    uint32_t count = atomic_load_explicit(&current->mark_count, memory_order_relaxed);
    struct mark *last = &current->marks[count ? count - 1 : 0];
    uint32_t host = (uint32_t)(out - cache.start);

    /* Instructions that were copied one after another share a mark. */
    if (last->node == heap_reference(node) && last->flags == flags && last->scratch == scratch &&
        host - last->host == offset - last->offset) {
        last->length = (uint16_t)(host - last->host + 1);
        return;
    }
    current->marks[count] = (struct mark){host, heap_reference(node), (uint16_t)offset,
                                          1,    (uint8_t)flags,       (uint8_t)scratch};
    atomic_store_explicit(&current->mark_count, count + 1, memory_order_release);
}

void emit_nops(unsigned size)
{
    static const uint8_t nops[8][8] = {
        {0x90},
        {0x66, 0x90},
        {0x0f, 0x1f, 0x00},
        {0x0f, 0x1f, 0x40, 0},
        {0x0f, 0x1f, 0x44, 0, 0},
        {0x66, 0x0f, 0x1f, 0x44, 0, 0},
        {0x0f, 0x1f, 0x80, 0, 0, 0, 0},
        {0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0},
    };

    while (size) {
        unsigned piece = size < 8 ? size : 8;

        __builtin_memcpy(out, nops[piece - 1], 8);
        out += piece;
        size -= piece;
    }
}

void emit_constant(enum reg reg, uint64_t value)
{
    if (value <= UINT32_MAX) {
        if (reg >= R8)
            emit_byte(0x41);
        emit_byte(0xb8 + (reg & 7U));
        emit_32(value);
    } else if (is_near(value)) {
        emit_byte(reg >= R8 ? 0x4c : 0x48); /* lea reg, [rip + distance] */
        emit_byte(0x8d);
        emit_byte((reg & 7U) << 3 | 5);
        emit_32(value - (uint64_t)out - 4);
    } else {
        emit_byte(reg >= R8 ? 0x49 : 0x48);
        emit_byte(0xb8 + (reg & 7U));
        emit_64(value);
    }
}

void patch_branch(uint8_t *displacement, const uint8_t *target)
{
    typedef volatile uint32_t __attribute__((aligned(1), may_alias)) one_store;

    *(one_store *)displacement = (uint32_t)(target - displacement - 4);
}

uint8_t *emit_branch(unsigned condition, const uint8_t *target)
{
    bool is_conditional = condition < CONDITION_ALWAYS;
    uint8_t *displacement = out + 1 + is_conditional;

    *out = 0x0f;
    displacement[-1] = (uint8_t)(is_conditional                ? 0x80 + condition
                                 : condition == CONDITION_CALL ? 0xe8
                                                               : 0xe9);
    store_32(displacement, (uint64_t)(target - displacement - 4));
    out = displacement + 4;
    return displacement;
}

void emit_align_for_patch(unsigned ahead)
{
    unsigned left = CACHE_LINE - (unsigned)(((uint64_t)out + ahead) % CACHE_LINE);

    if (left < 4)
        emit_nops(left);
}

uint8_t *emit_shared_branch(unsigned condition, const uint8_t *target)
{
    emit_align_for_patch(condition < CONDITION_ALWAYS ? 2 : 1);
    return emit_branch(condition, target);
}

static void emit_exit_through(const uint8_t *routine, uint32_t reason)
{
    EMIT(0x41, 0xbb); /* mov r11d, reason */
    emit_32(reason);
    emit_branch(CONDITION_ALWAYS, routine);
}

void emit_exit(uint32_t reason)
{
    emit_exit_through(leave, reason);
}

void emit_exit_returning_rcx(uint32_t reason)
{
    emit_exit_through(leave_returning_rcx, reason);
}

static void emit_call_through(const uint8_t *pointer, const void *argument)
{
    emit_save(RSP, THREAD_SAVED_SCRATCH);
    emit_load(RSP, THREAD_ENGINE_STACK);
    emit_byte(0x68); /* push the argument, as a heap reference */
    emit_32(heap_reference(argument));
    EMIT(0xff, 0x15); /* call [rip + pointer] */
    emit_32((uint64_t)pointer - (uint64_t)out - 4);
    emit_load(RSP, THREAD_SAVED_SCRATCH);
}

void emit_helper_call(const void *argument)
{
    emit_call_through(helper_address, argument);
}

void emit_return_helper_call(const void *argument)
{
    emit_call_through(helper_address + 16, argument);
}

void emit_exit_routines(void)
{
    helper_address = out;
    emit_64((uint64_t)call_helper);
    emit_64((uint64_t)leave_cache);
    emit_64((uint64_t)return_helper);
    leave_returning_rcx = out;
    emit_return_rcx();
    leave = out;
    EMIT(0x65, 0x44, 0x89, 0x1c, 0x25); /* mov gs:[exit], r11d */
    emit_32(THREAD_EXIT);
    EMIT(0xff, 0x25); /* jmp [rip + distance] */
    emit_32((uint64_t)helper_address + 8 - (uint64_t)out - 4);
}
