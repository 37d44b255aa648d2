#include "engine/memory/probe.h"

#include "engine/core/recorder.h"
#include "engine/memory/simulate.h"
#include "engine/translate/emit.h"

#define NONE NO_OPERAND_REGISTER
#define MAX_PROBED 8U

/* An access this near to one that was just probed is taken to be in the same line. A sweep over
 * memory still has a probe in every line. */
#define SAME_LINE_DISTANCE 32

/* What holds from the node's start up to `offset`. */
static struct stretch {
    const struct node *node;
    unsigned offset;
    unsigned saved; /* a bit for each register whose slot is up to date */
    unsigned probed_count;
    struct memory_operand probed[MAX_PROBED];
} stretch;

static void emit_lea(enum reg to, struct memory_operand operand)
{
    unsigned base = operand.base == NONE ? RBP : operand.base;
    unsigned index = operand.index == NONE ? RSP : operand.index;
    bool small = operand.base != NONE && operand.displacement == (int8_t)operand.displacement;
    unsigned mode = small ? 0x40 : 0x80;

    emit_byte(0x48 | (to & 8U) >> 1 | (index & 8U) >> 2 | (base & 8U) >> 3);
    emit_byte(0x8d);
    emit_byte((operand.base == NONE ? 0 : mode) | (to & 7U) << 3 | 4);
    emit_byte((unsigned)operand.shift << 6 | (index & 7U) << 3 | (base & 7U));
    store_32(out, (uint64_t)operand.displacement);
    out += small ? 1 : 4;
}

static struct memory_operand sum_of(unsigned base, unsigned index, unsigned shift, int32_t more)
{
    return (struct memory_operand){more, (uint8_t)base, (uint8_t)index, (uint8_t)shift, 0};
}

static void emit_address(enum reg to, struct memory_operand operand, bool short_address)
{
    if (short_address)
        emit_byte(0x67);
    emit_lea(to, operand);
}

static struct site *site_new(const struct cursor *cursor, enum site_kind kind,
                             const struct operands *operands, struct memory_operand operand)
{
    static uint32_t numbered_in, count;
    const struct block_entry *entry = cursor->node->body->entry;
    struct site *site = heap_allocate(sizeof *site);

    if (numbered_in != record_number)
        count = 0;
    numbered_in = record_number;
    *site = (struct site){
        .address = entry->address + cursor->offset,
        .mapping = entry->mapping,
        .number = count++ % MAX_SITES,
        .kind = (uint8_t)kind,
        .access = operand.access,
        .element_bytes = operands->element_bytes,
        .lanes = operands->lanes,
        .shift = operand.shift,
    };
    return site;
}

static bool is_among(unsigned registers, unsigned reg)
{
    return reg != NONE && (registers >> reg & 1);
}

/* Saving it a second time would have to wait for the last probe to restore it. */
static void save(enum reg reg, uint32_t slot)
{
    if (!is_among(stretch.saved, reg))
        emit_save(reg, slot);
    stretch.saved |= 1U << reg;
}

static void emit_hand_over(const struct site *site, struct memory_operand operand, bool is_short)
{
    emit_address(RCX, operand, is_short);
    emit_save(RCX, SIMULATION_OFFSET(address));
    emit_helper_call(site);
}

/* Leaves rcx 0 if the filter has the line. Bits 6 to 13 of the address pick the entry. With no
 * shift that keeps the flags, multiplying by four lines them up with ch and cl instead. */
static void emit_look_up(struct memory_operand operand)
{
    bool for_stores = uses_store_filter(operand.access);

    emit_lea(RCX, sum_of(NONE, operand.base, 2, operand.displacement * 4));
    EMIT(0x0f, 0xb6, 0xcd,              /* movzx ecx, ch */
         0x65, 0x48, 0x8b, 0x0c, 0xcd); /* mov rcx, gs:[filter + rcx * 8] */
    emit_32(for_stores ? SIMULATION_OFFSET(filters[1]) : SIMULATION_OFFSET(filters[0]));
    emit_lea(RCX, sum_of(RCX, operand.base, 2, operand.displacement * 4));
    EMIT(0xb1, 0); /* mov cl, 0 */
}

/* What follows a miss is long, so hot code jumps to the cold area for it. */
static void emit_unless_found(const struct site *site, struct memory_operand operand)
{
    uint8_t *skip = out + 1;

    EMIT(0xe3, 0); /* jrcxz */
    if (out >= cache.cold.start && out < cache.cold.end) {
        emit_hand_over(site, operand, false);
    } else {
        const uint8_t *back = emit_branch(CONDITION_ALWAYS, cache.cold.next) + 4;
        struct area *hot = emit_into(&cache.cold);

        emit_hand_over(site, operand, false);
        emit_branch(CONDITION_ALWAYS, back);
        emit_into(hot);
    }
    *skip = (uint8_t)(out - skip - 1);
}

/* If `lent`, r10 and r11 hold the program's values. */
static void emit_filtered(const struct site *site, struct memory_operand operand, bool is_short,
                          bool lent)
{
    bool through_r11 = operand.base == RCX || operand.index != NONE || is_short ||
                       !fits_32((uint64_t)operand.displacement * 4);

    if (lent)
        save(RCX, SIMULATION_OFFSET(saved_rcx));
    else
        emit_borrow_rcx();
    if (through_r11) {
        if (lent)
            save(R11, SIMULATION_OFFSET(saved_r11));
        emit_address(R11, operand, is_short);
        operand = (struct memory_operand){0, R11, NONE, 0, operand.access};
    }
    emit_look_up(operand);
    emit_unless_found(site, operand);
    if (lent && through_r11)
        emit_load(R11, SIMULATION_OFFSET(saved_r11));
    if (lent)
        emit_load(RCX, SIMULATION_OFFSET(saved_rcx));
    else
        emit_return_rcx();
}

static void emit_gather(const struct site *site, const struct operands *operands)
{
    struct memory_operand operand = operands->memory[0];
    unsigned inverted = ~(unsigned)operand.index;

    emit_byte(0x65);
    if (operands->evex) { /* vmovdqu64 gs:[indexes], zmm */
        emit_byte(0x62);
        emit_byte((inverted & 8) << 4 | (inverted & 16) | 0x61);
        EMIT(0xfe, 0x48);
    } else { /* vmovdqu gs:[indexes], ymm */
        emit_byte(0xc5);
        emit_byte((inverted & 8) << 4 | 0x7e);
    }
    emit_byte(0x7f);
    emit_byte((operand.index & 7U) << 3 | 4);
    emit_byte(0x25);
    emit_32(SIMULATION_OFFSET(indexes));
    save(RCX, SIMULATION_OFFSET(saved_rcx));
    emit_hand_over(site, sum_of(operand.base, NONE, 0, operand.displacement),
                   operands->short_addresses);
    emit_load(RCX, SIMULATION_OFFSET(saved_rcx));
}

static bool covers(const struct memory_operand *earlier, const struct memory_operand *operand)
{
    int64_t distance = (int64_t)operand->displacement - earlier->displacement;

    return earlier->base == operand->base && earlier->index == operand->index &&
           earlier->shift == operand->shift && distance > -SAME_LINE_DISTANCE &&
           distance < SAME_LINE_DISTANCE &&
           (earlier->access == operand->access || operand->access == ACCESS_LOAD);
}

static bool needs_probe(const struct memory_operand *operand)
{
    for (unsigned i = 0; i < stretch.probed_count; i++)
        if (covers(&stretch.probed[i], operand))
            return false;
    if (stretch.probed_count < MAX_PROBED)
        stretch.probed_count++;
    stretch.probed[stretch.probed_count - 1] = *operand;
    return true;
}

static void forget(unsigned written)
{
    for (unsigned i = stretch.probed_count; i-- > 0;)
        if (is_among(written, stretch.probed[i].base) || is_among(written, stretch.probed[i].index))
            stretch.probed[i] = stretch.probed[--stretch.probed_count];
    stretch.saved &= ~written;
}

static const struct operands *operands_at(const struct cursor *cursor, struct shape shape)
{
    return operands_of(cursor->node->body->entry->code + cursor->offset, shape);
}

void emit_probes(const struct cursor *cursor, struct shape shape)
{
    const struct operands *operands;

    if (!cursor->offset || cursor->node != stretch.node || cursor->offset != stretch.offset) {
        stretch.node = cursor->node;
        stretch.probed_count = 0;
        stretch.saved = 0;
    }
    stretch.offset = cursor->offset + shape.length;
    if (cursor->node->body->restartable ||
        (shape.operation != OP_PLAIN && shape.operation != OP_INDIRECT_JUMP &&
         shape.operation != OP_INDIRECT_CALL))
        return;
    operands = operands_at(cursor, shape);
    for (unsigned i = 0; i < operands->count; i++) {
        struct memory_operand operand = operands->memory[i];

        if (operands->lanes)
            emit_gather(site_new(cursor, SITE_GATHER, operands, operand), operands);
        else if (needs_probe(&operand))
            emit_filtered(site_new(cursor, SITE_PLAIN, operands, operand), operand,
                          operands->short_addresses, cursor->r10_r11_busy);
    }
    forget(operands->written);
}

void emit_string_probes(const struct cursor *cursor, struct shape shape)
{
    const struct operands *operands = operands_at(cursor, shape);

    if (cursor->node->body->restartable || operands->short_addresses)
        return;
    emit_save(RCX, SIMULATION_OFFSET(count_left));
    for (unsigned i = operands->count; i-- > 0;) {
        emit_save(operands->memory[i].base, SIMULATION_OFFSET(address));
        emit_helper_call(site_new(cursor, SITE_STRING, operands, operands->memory[i]));
    }
}
