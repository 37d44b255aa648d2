#include "engine/translate/lookup.h"

#include <sys/mman.h>

#include "engine/core/processor.h"
#include "engine/translate/emit.h"

#define SLOTS 65536U

struct pad {
    const uint8_t *code;
    uint8_t *miss; /* the jump to the next pad of its slot */
    struct block *block;
    uint32_t next;
};

/* Below 2 GiB, an instruction can index them without a base register. */
static struct tables {
    const uint8_t *volatile code[SLOTS];
    uint32_t first_pad[SLOTS];
} * tables;

static const uint8_t *missed;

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

void lookup_reset(void)
{
    void *slot = (void *)tables->code;
    uint64_t count = SLOTS;

    sys(madvise, tables, HUGE_PAGE_BYTES, MADV_DONTNEED);
    missed = out;
    emit_save(R11, THREAD_PC);
    emit_exit_returning_rcx(EXIT_JUMP_MISSED);
    __asm__ volatile("rep stosq" : "+D"(slot), "+c"(count) : "a"(missed) : "memory");
}

void emit_jump_lookup(void)
{
    EMIT(0x41, 0x0f, 0xb7, 0xcb, /* movzx ecx, r11w */
         0xff, 0x24, 0xcd);      /* jmp [rcx * 8 + table] */
    emit_32((uint64_t)tables->code);
}

uint8_t *emit_difference(uint64_t value)
{
    if (fits_32(-value)) {
        EMIT(0x49, 0x8d, 0x8b); /* lea rcx, [r11 - value] */
        emit_32(-value);
        return out - 1;
    }
    EMIT(0x48, 0xb9); /* mov rcx, -value */
    emit_64(-value);
    EMIT(0x4a, 0x8d, 0x0c, 0x19); /* lea rcx, [rcx + r11] */
    return out - 5;
}

struct pad *emit_pad(struct block *block)
{
    struct pad *pad = heap_allocate(sizeof *pad);

    if (processor.fast_loop)
        pad->miss = emit_shared_branch(CONDITION_ALWAYS, missed);
    pad->code = out;
    pad->block = block;
    emit_difference(block->address - processor.fast_loop);
    if (processor.fast_loop) {
        emit_byte(0xe2); /* loop back to the jump */
        emit_byte((unsigned)(pad->miss - out - 2));
    } else {
        emit_align_for_patch(3);
        EMIT(0xe3, 5); /* jrcxz over the jump */
        pad->miss = emit_branch(CONDITION_ALWAYS, missed);
    }
    emit_return_rcx();
    return pad;
}

static uint32_t *first_of_slot(const struct block *block)
{
    return &tables->first_pad[block->address % SLOTS];
}

/* Makes whatever leads to `*place` lead to the pad that it now refers to. */
static void reconnect(const struct pad *pad, uint32_t *place)
{
    const uint8_t *code = *place ? ((struct pad *)heap_object(*place))->code : missed;

    if (place == first_of_slot(pad->block))
        tables->code[pad->block->address % SLOTS] = code;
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
static uint32_t *place_of(const struct block *block)
{
    uint32_t *place = first_of_slot(block);

    while (*place && ((struct pad *)heap_object(*place))->block != block)
        place = &((struct pad *)heap_object(*place))->next;
    return place;
}

void pad_withdraw(struct pad *pad)
{
    uint32_t *place = place_of(pad->block);

    if (*place != heap_reference(pad))
        return;
    *place = pad->next;
    reconnect(pad, place);
    patch_branch(pad->miss, missed);
}

void pad_publish(struct pad *pad)
{
    uint32_t old = *place_of(pad->block);

    if (old)
        pad_withdraw(heap_object(old));
    insert(pad, first_of_slot(pad->block));
}

void lookup_add(struct block *block)
{
    uint32_t *place = place_of(block);
    struct pad *pad;

    block->jumped_to = true;
    if (*place)
        return;
    emit_into(&cache.cold);
    pad = emit_pad(block);
    emit_link(CONDITION_ALWAYS, block, NULL);
    emit_into(NULL);
    insert(pad, place);
}
