#include "engine/translate/lookup.h"

#include <sys/mman.h>

#include "engine/core/processor.h"
#include "engine/translate/emit.h"
#include "engine/translate/stacks.h"

#define SLOTS 65536U

struct pad {
    const uint8_t *code;
    uint8_t *miss; /* the jump to the next pad of its slot */
    struct block *block;
    uint32_t next;
    enum lookup_kind kind;
};

/* Below 2 GiB, an instruction can index them without a base register. */
static struct tables {
    const uint8_t *volatile code[LOOKUP_KINDS][SLOTS];
    uint32_t first_pad[LOOKUP_KINDS][SLOTS];
} * tables;

static const uint8_t *missed[LOOKUP_KINDS];

uint64_t lookup_create(void)
{
    /* Under the usual place of a fixed-address program, or else far above it. */
    for (uint64_t place = HUGE_PAGE_BYTES; place;
         place = place == HUGE_PAGE_BYTES ? MIB(2040) : place - 2 * HUGE_PAGE_BYTES) {
        long result = sys(mmap, place, HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

        if ((uint64_t)result == place) {
            tables = (struct tables *)place;
            sys(madvise, place, HUGE_PAGE_BYTES, MADV_HUGEPAGE);
            sys(madvise, place, HUGE_PAGE_BYTES, MADV_WIPEONFORK);
            return place + HUGE_PAGE_BYTES;
        }
        sys(munmap, result, HUGE_PAGE_BYTES);
    }
    give_up("the program leaves the translator no room in the low 2 GiB of memory; use --step");
}

bool lookup_memory_overlaps(uint64_t start, uint64_t end)
{
    return start < (uint64_t)tables + HUGE_PAGE_BYTES && (uint64_t)tables < end;
}

/* The return put its pad's address where the program's was. */
static void emit_mend_return_address(void)
{
    EMIT(0x4c, 0x89, 0x5c, 0x24, 0xf8); /* mov [rsp - 8], r11 */
}

void lookup_reset(void)
{
    sys(madvise, tables, HUGE_PAGE_BYTES, MADV_DONTNEED);
    for (unsigned kind = 0; kind < LOOKUP_KINDS; kind++) {
        void *slot = (void *)tables->code[kind];
        uint64_t count = SLOTS;

        missed[kind] = out;
        if (kind == LOOKUP_RETURN)
            emit_mend_return_address();
        emit_save(R11, THREAD_PC);
        emit_exit_returning_rcx(kind == LOOKUP_RETURN ? EXIT_RETURN_MISSED : EXIT_JUMP_MISSED);
        __asm__ volatile("rep stosq" : "+D"(slot), "+c"(count) : "a"(missed[kind]) : "memory");
    }
}

void emit_jump_lookup(void)
{
    emit_borrow_rcx();
    EMIT(0x41, 0x0f, 0xb7, 0xcb, /* movzx ecx, r11w */
         0xff, 0x24, 0xcd);      /* jmp [rcx * 8 + table] */
    emit_32((uint64_t)tables->code[LOOKUP_JUMP]);
}

void emit_return_lookup(void)
{
    emit_borrow_rcx();
    EMIT(0x41, 0x0f, 0xb7, 0xcb,  /* movzx ecx, r11w */
         0x48, 0x8b, 0x0c, 0xcd); /* mov rcx, [rcx * 8 + table] */
    emit_32((uint64_t)tables->code[LOOKUP_RETURN]);
}

/* rcx = r11 - value. A cmp would lose flags that the true target may need. */
static void emit_difference(uint64_t value)
{
    if (fits_32(-value)) {
        EMIT(0x49, 0x8d, 0x8b); /* lea rcx, [r11 - value] */
        emit_32(-value);
    } else {
        emit_constant(RCX, -value);
        EMIT(0x4a, 0x8d, 0x0c, 0x19); /* lea rcx, [rcx + r11] */
    }
}

struct pad *emit_pad(struct block *block, enum lookup_kind kind, bool after_call)
{
    struct pad *pad = heap_allocate(sizeof *pad);

    if (processor.fast_loop && !after_call)
        pad->miss = emit_shared_branch(CONDITION_ALWAYS, missed[kind]);
    pad->code = out;
    pad->block = block;
    pad->kind = kind;
    if (kind == LOOKUP_RETURN)
        emit_mend_return_address();
    emit_difference(block->address - processor.fast_loop);
    if (!processor.fast_loop) {
        emit_align_for_patch(3);
        EMIT(0xe3, 5); /* jrcxz over the jump */
        pad->miss = emit_branch(CONDITION_ALWAYS, missed[kind]);
    } else if (after_call) {
        /* A match takes no branch: it runs through a long nop, whose operand hides the jump. */
        emit_align_for_patch(6);
        EMIT(0xe2, 3, 0x0f, 0x1f, 0x84); /* loop into the nop */
        pad->miss = emit_branch(CONDITION_ALWAYS, missed[kind]);
    } else {
        emit_byte(0xe2); /* loop back to the jump */
        emit_byte((unsigned)(pad->miss - out - 2));
    }
    emit_return_rcx();
    return pad;
}

static uint32_t *first_of_slot(const struct block *block, enum lookup_kind kind)
{
    return &tables->first_pad[kind][block->address % SLOTS];
}

/* Makes whatever leads to `*place` lead to the pad that it now refers to. */
static void reconnect(const struct pad *pad, uint32_t *place)
{
    const uint8_t *code = *place ? ((struct pad *)heap_object(*place))->code : missed[pad->kind];

    if (place == first_of_slot(pad->block, pad->kind))
        tables->code[pad->kind][pad->block->address % SLOTS] = code;
    else
        patch_branch(((struct pad *)((uint8_t *)place - offsetof(struct pad, next)))->miss, code);
}

static void insert(struct pad *pad, uint32_t *place)
{
    pad->next = *place;
    reconnect(pad, &pad->next);
    *place = heap_reference(pad);
    reconnect(pad, place);
}

/* Returns the reference to the block's pad, or the one that ends the list. */
static uint32_t *place_of(const struct block *block, enum lookup_kind kind)
{
    uint32_t *place = first_of_slot(block, kind);

    while (*place && ((struct pad *)heap_object(*place))->block != block)
        place = &((struct pad *)heap_object(*place))->next;
    return place;
}

void pad_withdraw(struct pad *pad)
{
    uint32_t *place = place_of(pad->block, pad->kind);

    if (*place != heap_reference(pad))
        return;
    *place = pad->next;
    reconnect(pad, place);
    patch_branch(pad->miss, missed[pad->kind]);
}

void pad_publish(struct pad *pad)
{
    uint32_t old = *place_of(pad->block, pad->kind);

    if (old)
        pad_withdraw(heap_object(old));
    insert(pad, first_of_slot(pad->block, pad->kind));
}

void pad_offer(struct pad *pad)
{
    uint32_t *place = place_of(pad->block, pad->kind);

    if (!*place)
        insert(pad, place);
}

void lookup_add(struct block *block, enum lookup_kind kind)
{
    uint32_t *place = place_of(block, kind);
    struct pad *pad;

    block->jumped_to |= kind == LOOKUP_JUMP;
    if (*place)
        return;
    emit_into(&cache.cold);
    pad = emit_pad(block, kind, false);
    if (kind == LOOKUP_RETURN && block->body->place && !block->body->place->is_entry)
        emit_return_to(block->body->place);
    emit_link(CONDITION_ALWAYS, block, NULL);
    emit_into(NULL);
    insert(pad, place);
}
