#include "engine/translate/returns.h"

#include <sys/mman.h>

#include "engine/core/processor.h"
#include "engine/translate/emit.h"
#include "engine/translate/lookup.h"
#include "engine/translate/stacks.h"

const uint8_t *return_missed;

void emit_call_entry(void)
{
    EMIT(0x4c, 0x8b, 0x14, 0x24,        /* mov r10, [rsp] */
         0x4c, 0x89, 0x1c, 0x24,        /* mov [rsp], r11 */
         0x44, 0x0f, 0xb7, 0xdc,        /* movzx r11d, sp */
         0x65, 0x4e, 0x89, 0x14, 0xdd); /* mov gs:[r11 * 8 + shadow], r10 */
    emit_32(-SHADOW_DISTANCE);
}

void emit_indirect_call_entry(uint64_t return_address)
{
    emit_borrow_rcx();
    EMIT(0x0f, 0xb7, 0xcc,        /* movzx ecx, sp */
         0x65, 0x8f, 0x04, 0xcd); /* pop gs:[rcx * 8 + shadow] */
    emit_32(-SHADOW_DISTANCE);
    emit_constant(RCX, return_address);
    emit_byte(0x51); /* push rcx */
    emit_jump_lookup();
}

/* The ret borrows the slot of the program's return address, the only stack memory that is sure to
 * be free, and the pad puts that address back. */
void emit_shadow_return(const struct cursor *cursor)
{
    emit_borrow_rcx();
    EMIT(0x0f, 0xb7, 0xcc,              /* movzx ecx, sp */
         0x65, 0x48, 0x8b, 0x0c, 0xcd); /* mov rcx, gs:[rcx * 8 + shadow] */
    emit_32(-SHADOW_DISTANCE);
    emit_mark(cursor->node, cursor->offset, cursor->flags | MARK_RCX_IN_R10, RAX);
    EMIT(0x48, 0x89, 0x0c, 0x24, /* mov [rsp], rcx */
         0xc3);
}

static void emit_mend_return_address(void)
{
    EMIT(0x4c, 0x89, 0x5c, 0x24, 0xf8); /* mov [rsp - 8], r11 */
}

uint8_t *emit_return_pad(uint64_t return_address)
{
    uint8_t *top_of_address;

    emit_mend_return_address();
    top_of_address = emit_difference(return_address - processor.fast_loop);
    /* With loop, a match takes no branch: it runs through a long nop whose operand hides the jump.
     */
    if (processor.fast_loop)
        EMIT(0xe2, 3, 0x0f, 0x1f, 0x84);
    else
        EMIT(0xe3, 5); /* jrcxz over the jump */
    emit_branch(CONDITION_ALWAYS, return_missed);
    emit_return_rcx();
    return top_of_address;
}

/* It then stands for an address that no program has. One byte changes all at once. */
void return_pad_disable(uint8_t *pad)
{
    *(volatile uint8_t *)pad ^= 0x80;
}

void shadow_fill_slot(struct thread *thread, uint64_t sp)
{
    ((const uint8_t **)((uint8_t *)thread - SHADOW_DISTANCE))[(uint16_t)sp] = return_missed;
}

void returns_reset(void)
{
    return_missed = out;
    emit_mend_return_address();
    emit_return_to_anywhere();
    emit_jump_lookup();
    for (struct thread *thread = threads; thread; thread = thread->next)
        sys(madvise, (uint8_t *)thread - SHADOW_DISTANCE, SHADOW_SIZE, MADV_DONTNEED);
}
