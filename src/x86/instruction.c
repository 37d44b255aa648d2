#include "x86/instruction.h"

static enum run_ending ending_of(const ZydisDecodedInstruction *instruction)
{
    bool direct = instruction->raw.imm[0].is_relative;

    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_JMP:
        return direct ? ENDS_JUMP : ENDS_INDIRECT_JUMP;
    case ZYDIS_MNEMONIC_CALL:
        return direct ? ENDS_CALL : ENDS_INDIRECT_CALL;
    case ZYDIS_MNEMONIC_RET:
        return ENDS_RETURN;
    case ZYDIS_MNEMONIC_XBEGIN:
        return ENDS_FALLING;
    default:
        return direct ? ENDS_CONDITIONAL : ENDS_FALLING;
    }
}

/* These have a memory operand, but move no data to or from it. */
static bool only_names_an_address(const ZydisDecodedInstruction *instruction)
{
    switch (instruction->meta.category) {
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
    case ZYDIS_CATEGORY_PREFETCH:
    case ZYDIS_CATEGORY_PREFETCHWT1:
    case ZYDIS_CATEGORY_CLFLUSHOPT:
    case ZYDIS_CATEGORY_CLWB:
    case ZYDIS_CATEGORY_CLDEMOTE:
        return true;
    default:
        return instruction->mnemonic == ZYDIS_MNEMONIC_CLFLUSH;
    }
}

struct x86_cost x86_cost(const ZydisDecodedInstruction *instruction,
                         const ZydisDecodedOperand *operands)
{
    struct x86_cost cost = {.ending = ending_of(instruction)};

    cost.rep = (instruction->attributes &
                (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)) &&
               instruction->meta.category == ZYDIS_CATEGORY_STRINGOP;
    if (only_names_an_address(instruction))
        return cost;
    for (unsigned i = 0; i < instruction->operand_count; i++) {
        const ZydisDecodedOperand *operand = &operands[i];

        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
            operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN)
            continue;
        cost.load |= (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
        cost.store |= (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
    }
    return cost;
}
