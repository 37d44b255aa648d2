#include "engine/memory/operands.h"

#include "engine/translate/zydis.h"
#include "memory/cache_model.h"

#define KNOWN_BITS 14
#define FNV_PRIME UINT64_C(0x100000001b3)

/* Zydis is slow, and programs repeat the same instructions. */
static struct known {
    uint8_t code[ZYDIS_MAX_INSTRUCTION_LENGTH], length;
    struct operands operands;
} known[1U << KNOWN_BITS];

static uint8_t general_number(ZydisRegister reg)
{
    int number = general_register(reg);

    return number < 0 ? NO_OPERAND_REGISTER : (uint8_t)number;
}

static enum cache_access access_of(const ZydisDecodedInstruction *instruction,
                                   const ZydisDecodedOperand *operand)
{
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_MOVNTI:
    case ZYDIS_MNEMONIC_MOVNTQ:
    case ZYDIS_MNEMONIC_MOVNTDQ:
    case ZYDIS_MNEMONIC_MOVNTPS:
    case ZYDIS_MNEMONIC_MOVNTPD:
    case ZYDIS_MNEMONIC_MOVNTSS:
    case ZYDIS_MNEMONIC_MOVNTSD:
    case ZYDIS_MNEMONIC_VMOVNTDQ:
    case ZYDIS_MNEMONIC_VMOVNTPS:
    case ZYDIS_MNEMONIC_VMOVNTPD:
        return ACCESS_BYPASS;
    default:
        if (instruction->meta.category == ZYDIS_CATEGORY_PREFETCH)
            return ACCESS_PREFETCH;
        return operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE ? ACCESS_STORE : ACCESS_LOAD;
    }
}

static void add_vector_index(struct operands *operands, const ZydisDecodedInstruction *instruction,
                             const ZydisDecodedOperand *operand)
{
    bool wide_data = instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX
                         ? instruction->raw.evex.W
                         : instruction->raw.vex.W;
    bool wide_indexes = instruction->opcode & 1;

    operands->memory[0].index = (uint8_t)((operand->mem.index - ZYDIS_REGISTER_XMM0) % 32);
    operands->element_bytes = wide_indexes ? 8 : 4;
    operands->lanes =
        (uint8_t)(instruction->avx.vector_length / (wide_data || wide_indexes ? 64 : 32));
    operands->evex = instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
}

static void add_memory(struct operands *operands, const ZydisDecodedInstruction *instruction,
                       const ZydisDecodedOperand *operand)
{
    struct memory_operand memory = {
        .displacement = (int32_t)operand->mem.disp.value,
        .base = general_number(operand->mem.base),
        .index = general_number(operand->mem.index),
        .shift = (uint8_t)(operand->mem.scale ? __builtin_ctz(operand->mem.scale) : 0),
        .access = (uint8_t)access_of(instruction, operand),
    };
    bool fixed = operand->mem.index == ZYDIS_REGISTER_NONE &&
                 (memory.base == RSP || memory.base == NO_OPERAND_REGISTER);

    if (fixed || operand->mem.segment == ZYDIS_REGISTER_FS ||
        operands->count == LENGTH_OF(operands->memory))
        return;
    operands->memory[operands->count++] = memory;
    operands->element_bytes = (uint8_t)(operand->size / 8);
    if (operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB)
        add_vector_index(operands, instruction, operand);
}

static struct operands decode(const uint8_t *code, struct shape shape)
{
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand all[ZYDIS_MAX_OPERAND_COUNT];
    struct operands operands = {.short_addresses = shape.short_address};

    if (!ZYAN_SUCCESS(zydis_decode(code, shape.length, &instruction, all)))
        return (struct operands){.written = UINT16_MAX};
    for (const ZydisDecodedOperand *operand = all; operand < all + instruction.operand_count;
         operand++) {
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) &&
            general_register(operand->reg.value) >= 0)
            operands.written |= (uint16_t)(1U << general_register(operand->reg.value));
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
            (shape.load || shape.store || instruction.meta.category == ZYDIS_CATEGORY_PREFETCH))
            add_memory(&operands, &instruction, operand);
    }
    return operands;
}

const struct operands *operands_of(const uint8_t *code, struct shape shape)
{
    uint8_t length = (uint8_t)(shape.rip_relative ? shape.field + 1 : shape.length);
    uint64_t hash = 0;
    struct known *slot;

    for (unsigned i = 0; i < length; i++)
        hash = (hash ^ code[i]) * FNV_PRIME;
    slot = &known[hash * UINT64_C(0x9e3779b97f4a7c15) >> (64 - KNOWN_BITS)];
    if (slot->length != length || memcmp(slot->code, code, length) != 0) {
        slot->length = length;
        memcpy(slot->code, code, length);
        slot->operands = decode(code, shape);
    }
    return &slot->operands;
}
