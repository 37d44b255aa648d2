#include "engine/translate/shape.h"

#include "engine/kernel/emulate.h"
#include "engine/translate/form.h"
#include "engine/translate/zydis.h"
#include "x86/instruction.h"

struct decoded {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

int general_register(ZydisRegister reg)
{
    int low_byte = (int)reg - ZYDIS_REGISTER_AL;

    if (reg < ZYDIS_REGISTER_AL || reg > ZYDIS_REGISTER_R15)
        return -1;
    if (reg >= ZYDIS_REGISTER_AX)
        return ((int)reg - ZYDIS_REGISTER_AX) % 16;
    return low_byte < 4 ? low_byte : low_byte - 4;
}

static unsigned register_bit(ZydisRegister reg)
{
    return general_register(reg) < 0 ? 0 : 1U << general_register(reg);
}

static unsigned registers_of(const ZydisDecodedOperand *operand)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        return register_bit(operand->mem.base) | register_bit(operand->mem.index);
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? register_bit(operand->reg.value) : 0;
}

static unsigned registers_used(const struct decoded *decoded, unsigned first_operand)
{
    unsigned used = 0;

    for (unsigned i = first_operand; i < decoded->instruction.operand_count; i++)
        used |= registers_of(&decoded->operands[i]);
    return used;
}

static bool has_only_general_registers(const struct decoded *decoded)
{
    for (unsigned i = 0; i < decoded->instruction.operand_count_visible; i++)
        if (decoded->operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER &&
            general_register(decoded->operands[i].reg.value) < 0)
            return false;
    return true;
}

static bool is_move(ZydisMnemonic mnemonic)
{
    return mnemonic == ZYDIS_MNEMONIC_MOV || mnemonic == ZYDIS_MNEMONIC_LEA ||
           mnemonic == ZYDIS_MNEMONIC_MOVZX || mnemonic == ZYDIS_MNEMONIC_MOVSX ||
           mnemonic == ZYDIS_MNEMONIC_MOVSXD;
}

static bool needs_carry(ZydisMnemonic mnemonic)
{
    return mnemonic == ZYDIS_MNEMONIC_INC || mnemonic == ZYDIS_MNEMONIC_DEC ||
           mnemonic == ZYDIS_MNEMONIC_ADC || mnemonic == ZYDIS_MNEMONIC_SBB;
}

/* Shifts and multiplications are left out: some processors keep the flags they leave undefined. */
static enum flag_use flag_use_of(const struct decoded *decoded, bool touches_memory)
{
    ZydisMnemonic mnemonic = decoded->instruction.mnemonic;

    switch (mnemonic) {
    case ZYDIS_MNEMONIC_CMP:
    case ZYDIS_MNEMONIC_TEST:
        return touches_memory ? FLAGS_COMPARED : FLAGS_REPLACED;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_ADC:
    case ZYDIS_MNEMONIC_SBB:
    case ZYDIS_MNEMONIC_AND:
    case ZYDIS_MNEMONIC_OR:
    case ZYDIS_MNEMONIC_XOR:
    case ZYDIS_MNEMONIC_NEG:
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_DEC:
        return touches_memory ? FLAGS_NEEDED : FLAGS_REPLACED;
    case ZYDIS_MNEMONIC_NOP:
    case ZYDIS_MNEMONIC_ENDBR64:
    case ZYDIS_MNEMONIC_CDQE:
        return FLAGS_IGNORED;
    default:
        return is_move(mnemonic) && !touches_memory && has_only_general_registers(decoded)
                   ? FLAGS_IGNORED
                   : FLAGS_NEEDED;
    }
}

static bool fills_its_target(const struct decoded *decoded, enum flag_use flags)
{
    return flags == FLAGS_IGNORED && is_move(decoded->instruction.mnemonic) &&
           decoded->operands[0].size >= 32;
}

static unsigned overwritten_register(const struct decoded *decoded, enum flag_use flags)
{
    const ZydisDecodedOperand *target = &decoded->operands[0];

    if (!fills_its_target(decoded, flags) || (registers_used(decoded, 1) & registers_of(target)))
        return NO_REGISTER;
    return (unsigned)general_register(target->reg.value);
}

/* GS holds the engine's thread, and other code segments are not x86-64. */
static bool is_unsupported(const struct decoded *decoded)
{
    const ZydisDecodedInstruction *instruction = &decoded->instruction;

    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_IRETQ:
    case ZYDIS_MNEMONIC_RDGSBASE:
    case ZYDIS_MNEMONIC_WRGSBASE:
    case ZYDIS_MNEMONIC_LGS:
        return true;
    case ZYDIS_MNEMONIC_NOP:
    case ZYDIS_MNEMONIC_LEA:
        return false;
    default:
        return instruction->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
               (instruction->attributes & ZYDIS_ATTRIB_HAS_SEGMENT_GS) ||
               (instruction->operand_count &&
                decoded->operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
                decoded->operands[0].reg.value == ZYDIS_REGISTER_GS &&
                (decoded->operands[0].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE));
    }
}

static enum operation operation_of(const struct decoded *decoded, struct x86_cost cost)
{
    switch (decoded->instruction.mnemonic) {
    case ZYDIS_MNEMONIC_SYSCALL:
        return OP_SYSCALL;
    case ZYDIS_MNEMONIC_INT:
        return decoded->instruction.raw.imm[0].value.u == 0x80 ? OP_UNSUPPORTED : OP_BREAKPOINT;
    case ZYDIS_MNEMONIC_INT1:
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
        return OP_BREAKPOINT;
    case ZYDIS_MNEMONIC_XBEGIN:
        return OP_TRANSACTION;
    case ZYDIS_MNEMONIC_SYSENTER:
        return OP_UNSUPPORTED;
    default:
        if (is_emulated(decoded->instruction.mnemonic))
            return OP_EMULATED;
        if (is_unsupported(decoded))
            return OP_UNSUPPORTED;
        return cost.rep ? OP_REP : (enum operation)cost.ending;
    }
}

/* The X and B bits of whichever prefix has them, as bits 1 and 0. */
static unsigned extension_bits(const ZydisDecodedInstruction *instruction)
{
    switch (instruction->encoding) {
    case ZYDIS_INSTRUCTION_ENCODING_VEX:
        return 3U ^ (unsigned)(instruction->raw.vex.X << 1 | instruction->raw.vex.B);
    case ZYDIS_INSTRUCTION_ENCODING_EVEX:
        return 3U ^ (unsigned)(instruction->raw.evex.X << 1 | instruction->raw.evex.B);
    case ZYDIS_INSTRUCTION_ENCODING_XOP:
        return 3U ^ (unsigned)(instruction->raw.xop.X << 1 | instruction->raw.xop.B);
    default:
        return (unsigned)(instruction->raw.rex.X << 1 | instruction->raw.rex.B);
    }
}

static bool takes_immediate_address(const ZydisDecodedInstruction *instruction)
{
    return instruction->mnemonic == ZYDIS_MNEMONIC_MOV && instruction->raw.imm[0].size == 32;
}

static bool has_r10_or_r11(unsigned registers)
{
    return registers & (1U << R10 | 1U << R11);
}

static struct shape describe(const struct decoded *decoded)
{
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    struct x86_cost cost = x86_cost(instruction, decoded->operands);
    enum flag_use flags = flag_use_of(decoded, cost.load || cost.store);
    bool has_modrm = instruction->attributes & ZYDIS_ATTRIB_HAS_MODRM;
    struct shape shape = {
        .length = instruction->length & 15U,
        .operation = operation_of(decoded, cost) & 15U,
        .load = cost.load,
        .store = cost.store,
        .flags = flags & 3U,
        .wants_r10_r11 = has_r10_or_r11(registers_used(decoded, 0)),
        .needs_carry = needs_carry(instruction->mnemonic),
        .overwrites = overwritten_register(decoded, flags) & 15U,
        .field = (has_modrm ? instruction->raw.modrm.offset : instruction->raw.imm[0].offset) & 15U,
        .short_address = instruction->address_width == 32,
        .takes_address = takes_immediate_address(instruction),
    };

    if (has_modrm && instruction->raw.disp.size == 32 && instruction->raw.modrm.mod == 0 &&
        instruction->raw.modrm.rm == 5)
        shape_make_relative(&shape, registers_used(decoded, 0), extension_bits(instruction),
                            instruction->mnemonic == ZYDIS_MNEMONIC_LEA);
    return shape;
}

/* 3DNow! has its opcode last, and int its meaning. */
static unsigned count_deciding_bytes(const ZydisDecodedInstruction *instruction)
{
    if (instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_3DNOW ||
        instruction->mnemonic == ZYDIS_MNEMONIC_INT)
        return instruction->length;
    if (instruction->raw.disp.size)
        return instruction->raw.disp.offset;
    return instruction->raw.imm[0].size ? instruction->raw.imm[0].offset : instruction->length;
}

struct shape shape_decode(const uint8_t *code, uint64_t available, unsigned *deciding_bytes)
{
    struct decoded decoded;
    const ZydisDecodedInstruction *instruction = &decoded.instruction;
    ZyanStatus status = zydis_decode(code, available, &decoded.instruction, decoded.operands);

    *deciding_bytes = ZYDIS_MAX_INSTRUCTION_LENGTH;
    if (status == ZYDIS_STATUS_NO_MORE_DATA)
        return (struct shape){.operation = OP_UNFETCHABLE};
    if (status == ZYDIS_STATUS_INSTRUCTION_TOO_LONG)
        return (struct shape){.length = 1, .operation = OP_TOO_LONG};
    if (!ZYAN_SUCCESS(status))
        return (struct shape){.length = 1, .operation = OP_INVALID};
    *deciding_bytes = count_deciding_bytes(instruction);
    return describe(&decoded);
}

static bool begins_as_guessed(const ZydisDecodedInstruction *instruction, struct opcode_guess guess)
{
    return instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
           instruction->opcode_map ==
               (guess.escaped ? ZYDIS_OPCODE_MAP_0F : ZYDIS_OPCODE_MAP_DEFAULT) &&
           instruction->opcode == guess.opcode && instruction->raw.prefix_count == guess.prefixes &&
           !(instruction->attributes & ZYDIS_ATTRIB_HAS_MODRM) == !guess.has_modrm;
}

/* Returns false for a kind of register that not every number stands for. */
static bool find_field_use(const ZydisDecodedOperand *operand, enum field_use *use)
{
    ZydisRegister reg = operand->reg.value;

    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY || general_register(reg) >= 0) {
        *use = operand->type == ZYDIS_OPERAND_TYPE_REGISTER && reg < ZYDIS_REGISTER_AX
                   ? NAMES_BYTE
                   : NAMES_GENERAL;
        return true;
    }
    *use = NAMES_OTHER;
    return reg >= ZYDIS_REGISTER_XMM0 && reg <= ZYDIS_REGISTER_XMM15;
}

/* Returns false unless the fields of the ModRM byte do no more than name operands. */
static bool describe_fields(const struct decoded *decoded, bool is_group, struct form *form)
{
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    bool in_memory = instruction->raw.modrm.mod != 3;
    bool reg_explained = is_group, rm_explained = false;
    enum field_use reg = NAMES_OTHER, rm = NAMES_OTHER;
    unsigned others = 0;

    for (unsigned i = 0; i < instruction->operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        bool is_visible = i < instruction->operand_count_visible;

        if (is_visible && operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_REG)
            reg_explained = find_field_use(operand, &reg);
        else if (is_visible && operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_RM)
            rm_explained = find_field_use(operand, &rm) &&
                           (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) == in_memory;
        else
            others |= registers_of(operand);
    }
    form->other_registers = others & 0xffff;
    form->reg = reg & 3U;
    form->rm = rm & 3U;
    form->extensions = ((reg ? REX_R : 0) | (rm ? REX_X | REX_B : 0)) & 7U;
    /* New instructions, such as endbr64, are carved out of the nops. */
    return reg_explained && rm_explained &&
           (instruction->mnemonic != ZYDIS_MNEMONIC_NOP || instruction->opcode == 0x1f);
}

struct form form_decode(const uint8_t *code, struct opcode_guess guess)
{
    struct decoded decoded;
    const ZydisDecodedInstruction *instruction = &decoded.instruction;
    struct form form = {.known = true};
    struct shape *shape = &form.shape;
    unsigned varying_bytes = guess.prefixes;

    if (!ZYAN_SUCCESS(
            zydis_decode(code, LONGEST_INSTRUCTION, &decoded.instruction, decoded.operands)) ||
        !begins_as_guessed(instruction, guess) || instruction->mnemonic == ZYDIS_MNEMONIC_INT)
        return form;
    *shape = describe(&decoded);
    form.has_field = shape->field != 0;
    form.usable = !guess.has_modrm || describe_fields(&decoded, guess.is_group, &form);
    if (guess.has_modrm) {
        ZydisOperandEncoding target =
            fills_its_target(&decoded, shape->flags) ? decoded.operands[0].encoding : 0;

        form.overwrites_reg = target == ZYDIS_OPERAND_ENCODING_MODRM_REG;
        form.overwrites_rm = target == ZYDIS_OPERAND_ENCODING_MODRM_RM;
        shape->wants_r10_r11 = has_r10_or_r11(form.other_registers);
        form.is_lea = instruction->mnemonic == ZYDIS_MNEMONIC_LEA;
        shape->rip_relative = shape->takes_sib = false;
        shape->scratch = 0;
        shape->takes_address = takes_immediate_address(instruction);
        varying_bytes += instruction->raw.disp.size / 8U +
                         ((instruction->attributes & ZYDIS_ATTRIB_HAS_SIB) != 0);
    }
    shape->length = (shape->length - varying_bytes) & 15U;
    shape->field = (shape->field - (shape->field ? guess.prefixes : 0)) & 15U;
    return form;
}
