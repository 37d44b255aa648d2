#include "x86/spin.h"

#include <Zydis/Zydis.h>

/* What a value depends on, from one pass of the loop to the next. A result is the greatest of its
 * inputs. */
enum origin {
    INVARIANT,
    POLLED,
    CHANGING
};

struct decoded {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    uint64_t address;
    enum origin result;
};

struct loop {
    struct decoded code[X86_LONGEST_SPIN];
    size_t count;
    enum origin registers[ZYDIS_REGISTER_MAX_VALUE + 1];
};

static const ZydisDecodedOperand *operands_end(const struct decoded *decoded)
{
    return decoded->operands + decoded->instruction.operand_count;
}

static enum origin greater(enum origin one, enum origin other)
{
    return one > other ? one : other;
}

static ZydisRegister whole(ZydisRegister part)
{
    if (ZydisRegisterGetClass(part) == ZYDIS_REGCLASS_FLAGS)
        return ZYDIS_REGISTER_RFLAGS;
    return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);
}

static bool writes(const ZydisDecodedOperand *operand, ZydisOperandType type)
{
    return operand->type == type && (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE);
}

static bool is_atomic(const struct decoded *decoded)
{
    return (decoded->instruction.attributes & ZYDIS_ATTRIB_HAS_LOCK) ||
           (decoded->instruction.mnemonic == ZYDIS_MNEMONIC_XCHG &&
            decoded->operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY);
}

static bool reads_outside(const struct decoded *decoded)
{
    switch (decoded->instruction.meta.category) {
    case ZYDIS_CATEGORY_CALL:
    case ZYDIS_CATEGORY_SYSCALL:
    case ZYDIS_CATEGORY_SYSTEM: /* rdtsc among them */
    case ZYDIS_CATEGORY_RDRAND:
    case ZYDIS_CATEGORY_RDSEED:
        return true;
    default:
        return false;
    }
}

static uint64_t displacement(const struct decoded *decoded, const ZydisDecodedOperand *operand)
{
    uint64_t next = decoded->address + decoded->instruction.length;
    return (uint64_t)operand->mem.disp.value + (operand->mem.base == ZYDIS_REGISTER_RIP ? next : 0);
}

/* What the loop itself stores in this place, or else what another thread does. */
static enum origin origin_at(const struct loop *loop, const struct decoded *reader,
                             const ZydisDecodedOperand *place)
{
    enum origin origin = POLLED;
    for (const struct decoded *decoded = loop->code; decoded < loop->code + loop->count; decoded++)
        for (const ZydisDecodedOperand *operand = decoded->operands;
             operand < operands_end(decoded); operand++)
            if (writes(operand, ZYDIS_OPERAND_TYPE_MEMORY) &&
                operand->mem.base == place->mem.base &&
                displacement(decoded, operand) == displacement(reader, place))
                origin = greater(origin, decoded->result);
    return origin;
}

static enum origin origin_of(const struct loop *loop, const struct decoded *decoded,
                             const ZydisDecodedOperand *operand)
{
    bool is_read = operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ;
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
        return is_read ? loop->registers[whole(operand->reg.value)] : INVARIANT;
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
        return INVARIANT;
    enum origin address = greater(loop->registers[whole(operand->mem.base)],
                                  loop->registers[whole(operand->mem.index)]);
    if (operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN)
        return address;
    return is_read ? greater(address, origin_at(loop, decoded, operand)) : INVARIANT;
}

static enum origin result_of(const struct loop *loop, const struct decoded *decoded)
{
    const ZydisDecodedOperand *operands = decoded->operands;
    if (is_atomic(decoded))
        return POLLED;
    if (decoded->instruction.mnemonic == ZYDIS_MNEMONIC_XOR &&
        operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER && operands[0].type == operands[1].type &&
        operands[0].reg.value == operands[1].reg.value)
        return INVARIANT;
    enum origin result = reads_outside(decoded) ? CHANGING : INVARIANT;
    for (const ZydisDecodedOperand *operand = decoded->operands; operand < operands_end(decoded);
         operand++)
        result = greater(result, origin_of(loop, decoded, operand));
    return result;
}

static void set_written(struct loop *loop, struct decoded *decoded, enum origin origin)
{
    decoded->result = origin;
    for (const ZydisDecodedOperand *operand = decoded->operands; operand < operands_end(decoded);
         operand++)
        if (writes(operand, ZYDIS_OPERAND_TYPE_REGISTER))
            loop->registers[whole(operand->reg.value)] = origin;
    if (decoded->instruction.meta.category == ZYDIS_CATEGORY_CALL)
        loop->registers[ZYDIS_REGISTER_RAX] = CHANGING;
    loop->registers[ZYDIS_REGISTER_NONE] = loop->registers[ZYDIS_REGISTER_RIP] =
        loop->registers[ZYDIS_REGISTER_RSP] = INVARIANT;
}

/* Returns what the pass's conditional branches depend on. */
static enum origin follow_pass(struct loop *loop)
{
    enum origin branches = INVARIANT;
    for (struct decoded *decoded = loop->code; decoded < loop->code + loop->count; decoded++) {
        enum origin result = result_of(loop, decoded);
        if (decoded->instruction.meta.category == ZYDIS_CATEGORY_COND_BR)
            branches = greater(branches, result);
        set_written(loop, decoded, result);
    }
    return branches;
}

/* As opposed to a whole function, whose count varies because that of its calls does. */
static bool goes_round(const struct loop *loop)
{
    bool jumps_back = false;
    for (const struct decoded *decoded = loop->code; decoded < loop->code + loop->count;
         decoded++) {
        const ZydisDecodedInstruction *instruction = &decoded->instruction;
        if (instruction->meta.category == ZYDIS_CATEGORY_RET)
            return false;
        jumps_back |= instruction->meta.category != ZYDIS_CATEGORY_CALL &&
                      instruction->raw.imm[0].is_relative && instruction->raw.imm[0].value.s < 0 &&
                      (uint64_t)-instruction->raw.imm[0].value.s <=
                          decoded->address + instruction->length - loop->code[0].address;
    }
    return jumps_back;
}

bool x86_is_spin(const struct x86_code *instructions, size_t count)
{
    struct loop loop = {.count = count};
    ZydisDecoder decoder;
    bool pauses = false;
    bool outside = false;
    if (count > X86_LONGEST_SPIN)
        return false;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    for (size_t i = 0; i < count; i++) {
        struct decoded *decoded = &loop.code[i];
        if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, instructions[i].bytes,
                                               instructions[i].size, &decoded->instruction,
                                               decoded->operands)))
            return false;
        decoded->address = instructions[i].address;
        pauses |= decoded->instruction.mnemonic == ZYDIS_MNEMONIC_PAUSE;
        outside |= reads_outside(decoded);
        set_written(&loop, decoded, CHANGING);
    }
    /* In the end, only what feeds on itself is still changing. */
    for (size_t i = 0; i < count; i++)
        follow_pass(&loop);
    return goes_round(&loop) && ((pauses && !outside) || follow_pass(&loop) == POLLED);
}
