#include "engine/translate/rewrite.h"

#include "engine/core/recorder.h"
#include "engine/memory/probe.h"
#include "engine/translate/emit.h"
#include "engine/translate/lookup.h"
#include "engine/translate/relocate.h"
#include "engine/translate/returns.h"

static const uint8_t *code_at(const struct cursor *cursor)
{
    return cursor->node->body->entry->code + cursor->offset;
}

static uint64_t address_at(const struct cursor *cursor)
{
    return cursor->node->body->block->address + cursor->offset;
}

static void mark(const struct cursor *cursor, unsigned more_flags, enum reg scratch)
{
    if (!(cursor->flags & UNMARKED))
        emit_mark(cursor->node, cursor->offset, cursor->flags | more_flags, scratch);
}

static void emit_copy(const uint8_t *code, unsigned size)
{
    out = copy_instruction_bytes(out, code, size);
}

/* Emits a RIP-relative instruction if the cache can reach its operand without a register. */
static bool emit_reaching(const uint8_t *code, struct shape shape, uint64_t operand)
{
    if (shape.short_address)
        return false;
    if (is_near(operand))
        out = relocate_nearby(out, code, shape, operand);
    else if (shape.takes_sib && fits_32(operand))
        out = relocate_to_absolute(out, code, shape, operand);
    else
        return false;
    return true;
}

static const uint8_t *emit_through_scratch(const struct cursor *cursor, struct shape shape,
                                           uint64_t operand)
{
    const uint8_t *end;

    emit_save(shape.scratch, THREAD_SAVED_SCRATCH);
    emit_constant(shape.scratch, operand);
    mark(cursor, MARK_SCRATCH, shape.scratch);
    end = out = relocate_to_scratch(out, code_at(cursor), shape);
    emit_load(shape.scratch, THREAD_SAVED_SCRATCH);
    return end;
}

static const uint8_t *emit_rep(const struct cursor *cursor, struct shape shape)
{
    const uint8_t *end;

    emit_save(RCX, THREAD_REP_COUNT);
    mark(cursor, MARK_REPEATING, RAX);
    emit_copy(code_at(cursor), shape.length);
    end = out;
    emit_spill();
    emit_load(R11, THREAD_REP_COUNT);
    EMIT(0x48, 0xf7, 0xd1);                       /* not rcx */
    emit_byte(shape.short_address ? 0x46 : 0x4e); /* lea r11, [rcx + r11 + 1] */
    EMIT(0x8d, 0x5c, 0x19, 1);
    emit_count_r11(cursor->node->body->entry->counter + 1);
    emit_unspill();
    return end;
}

const uint8_t *rewrite_instruction(struct cursor *cursor, struct shape shape)
{
    const uint8_t *code = code_at(cursor);
    const uint8_t *end = NULL;

    if (options.addresses)
        emit_probes(cursor, shape);
    mark(cursor, 0, RAX);
    if (shape.rip_relative) {
        uint64_t operand = relative_operand(shape, code, address_at(cursor));

        if (!emit_reaching(code, shape, operand))
            end = emit_through_scratch(cursor, shape, operand);
    } else if (shape.operation == OP_REP) {
        end = emit_rep(cursor, shape);
        if (options.addresses)
            emit_string_probes(cursor, shape);
    } else {
        emit_copy(code, shape.length);
    }
    cursor->offset += shape.length;
    if (shape.operation == OP_BREAKPOINT) {
        /* A trap is reported at the instruction after it. */
        mark(cursor, 0, RAX);
        emit_nops(1);
    }
    return end ? end : out;
}

static bool is_copied(struct shape shape)
{
    return !shape.rip_relative && shape.operation == OP_PLAIN && !options.addresses;
}

void rewrite_instructions(struct cursor *cursor, const struct shape *shapes, unsigned count)
{
    for (const struct shape *end = shapes + count; shapes < end; shapes++) {
        const uint8_t *code = code_at(cursor);
        unsigned size = 0;

        /* The mark of the instruction after these joins on to this one, and so covers them. */
        for (; shapes + 1 < end && is_copied(*shapes); shapes++)
            size += shapes->length;
        if (size) {
            mark(cursor, 0, RAX);
            for (unsigned done = 0; done < size; done += 16)
                copy_instruction_bytes(out + done, code + done, 16);
            out += size;
            cursor->offset += size;
        }
        rewrite_instruction(cursor, *shapes);
    }
}

static uint8_t last_opcode(const struct body *body, struct shape last)
{
    return body->entry->code[body->entry->size.bytes - last.length + last.field - 1];
}

bool can_invert(const struct body *body, struct shape last)
{
    return last.operation == OP_CONDITIONAL && last_opcode(body, last) < 0xe0;
}

static unsigned emit_condition(const struct cursor *cursor, struct shape shape)
{
    uint8_t opcode = last_opcode(cursor->node->body, shape);

    if (can_invert(cursor->node->body, shape))
        return opcode & 15U;
    emit_align_for_patch(5U + shape.short_address);
    if (shape.short_address)
        emit_byte(0x67);
    emit_byte(opcode);
    EMIT(2, 0xeb, 5); /* it reaches only the jump that follows, which otherwise is skipped */
    return CONDITION_ALWAYS;
}

/* Turns the operand of an indirect branch into that of a mov to r11. */
static void emit_load_target(const struct cursor *cursor, struct shape shape)
{
    const uint8_t *code = code_at(cursor);
    unsigned prefixes = shape.field - 1U;
    unsigned rex = prefixes && (code[prefixes - 1] & 0xf0) == 0x40 ? code[prefixes - 1] & 3U : 0;
    uint64_t operand = shape.rip_relative ? relative_operand(shape, code, address_at(cursor)) : 0;
    bool through_r11 = shape.rip_relative && !is_near(operand);

    if (through_r11) {
        emit_constant(R11, operand);
        mark(cursor, 0, RAX);
    }
    for (unsigned i = 0; i < prefixes; i++)
        if (code[i] == 0x64 || (code[i] == 0x67 && !shape.rip_relative))
            emit_byte(code[i]);
    if (through_r11) {
        EMIT(0x4d, 0x8b, 0x1b); /* mov r11, [r11] */
        return;
    }
    emit_byte(0x4c | rex);
    emit_byte(0x8b);
    emit_byte((code[shape.field] & ~MODRM_REG) | (R11 & 7U) << 3);
    if (shape.rip_relative)
        emit_32(operand - (uint64_t)out - 4);
    else
        emit_copy(code + shape.field + 1, shape.length - shape.field - 1U);
}

static void emit_return(const struct cursor *cursor, struct shape shape)
{
    EMIT(0x4c, 0x8b, 0x1c, 0x24); /* mov r11, [rsp] */
    if (shape.field) {
        const uint8_t *count = code_at(cursor) + shape.field;

        EMIT(0x48, 0x8d, 0xa4, 0x24); /* lea rsp, [rsp + 8 + count] */
        emit_32(8U + count[0] + 256U * count[1]);
        emit_borrow_rcx();
        emit_jump_lookup();
        return;
    }
    emit_shadow_return(cursor);
}

unsigned rewrite_branch(const struct cursor *cursor, struct shape shape)
{
    if (options.addresses)
        emit_probes(cursor, shape);
    mark(cursor, 0, RAX);
    switch (shape.operation) {
    case OP_CONDITIONAL:
        return emit_condition(cursor, shape);
    case OP_TRANSACTION:
        /* Counters would be rolled back with it, so it aborts at once, as it always may. */
        emit_constant(RAX, 0);
        break;
    case OP_INDIRECT_JUMP:
        emit_load_target(cursor, shape);
        emit_borrow_rcx();
        emit_jump_lookup();
        break;
    case OP_INDIRECT_CALL:
        emit_load_target(cursor, shape);
        mark(cursor, 0, RAX);
        return CONDITION_CALL;
    case OP_CALL:
        emit_constant(R11, body_end(cursor->node->body));
        emit_align_for_patch(1);
        mark(cursor, 0, RAX);
        return CONDITION_CALL;
    case OP_RETURN:
        emit_return(cursor, shape);
        break;
    default:
        break;
    }
    return CONDITION_ALWAYS;
}
