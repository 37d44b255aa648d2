#include "x86/dataflow.h"

#include <string.h>

#include "x86/instruction.h"

#define FIRST_VECTOR 16
#define FLAGS (UINT64_C(1) << (X86_VALUES - 1))
#define GENERALS ((UINT64_C(1) << FIRST_VECTOR) - 1)
#define VECTORS (UINT64_C(0xffffffff) << FIRST_VECTOR)

/* The stack pointer is left out: processors track pushes and pops at no cost. */
static uint64_t value_of(ZydisRegister part)
{
    ZydisRegister reg = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);

    if (reg >= ZYDIS_REGISTER_RAX && reg <= ZYDIS_REGISTER_R15 && reg != ZYDIS_REGISTER_RSP)
        return UINT64_C(1) << (reg - ZYDIS_REGISTER_RAX);
    if (reg >= ZYDIS_REGISTER_ZMM0 && reg <= ZYDIS_REGISTER_ZMM31)
        return UINT64_C(1) << (FIRST_VECTOR + reg - ZYDIS_REGISTER_ZMM0);
    return ZydisRegisterGetClass(part) == ZYDIS_REGCLASS_FLAGS ? FLAGS : 0;
}

#define DIVISION_CYCLES 13

/* By the start of the mnemonic, without AVX's "v". Anything else takes one cycle. */
static uint8_t latency_of(const char *name)
{
    static const struct {
        const char *start;
        uint8_t cycles;
    } families[] = {
        {"div", DIVISION_CYCLES},
        {"idiv", DIVISION_CYCLES},
        {"sqrt", DIVISION_CYCLES},
        {"fdiv", DIVISION_CYCLES},
        {"movs", 1},
        {"movz", 1},
        {"mov", 0},
        {"imul", 3},
        {"mul", 3},
        {"pmul", 4},
        {"pmadd", 4},
        {"adds", 3},
        {"addp", 3},
        {"subs", 3},
        {"subp", 3},
        {"hadd", 6},
        {"fm", 4},
        {"fnm", 4},
        {"cvt", 4},
        {"round", 4},
        {"comis", 3},
        {"ucomis", 3},
        {"pmovmsk", 3},
        {"perm", 3},
        {"extract", 3},
        {"pextr", 3},
        {"crc32", 3},
        {"aes", 4},
        {"pclmul", 4},
        {"bsf", 3},
        {"bsr", 3},
        {"pdep", 3},
        {"pext", 3},
    };

    name += *name == 'v';
    for (size_t i = 0; i < sizeof families / sizeof *families; i++)
        if (strncmp(name, families[i].start, strlen(families[i].start)) == 0)
            return families[i].cycles;
    return 1;
}

static bool fuses(ZydisMnemonic mnemonic)
{
    return mnemonic == ZYDIS_MNEMONIC_CMP || mnemonic == ZYDIS_MNEMONIC_TEST ||
           mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB ||
           mnemonic == ZYDIS_MNEMONIC_AND || mnemonic == ZYDIS_MNEMONIC_INC ||
           mnemonic == ZYDIS_MNEMONIC_DEC;
}

/* As in xor eax, eax. */
static bool ignores_inputs(const ZydisDecodedInstruction *instruction,
                           const ZydisDecodedOperand *operands, const char *name)
{
    unsigned count = instruction->operand_count_visible;

    return (strstr(name, "xor") || instruction->mnemonic == ZYDIS_MNEMONIC_SUB) && count >= 2 &&
           operands[count - 1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
           operands[count - 2].type == ZYDIS_OPERAND_TYPE_REGISTER &&
           operands[count - 1].reg.value == operands[count - 2].reg.value;
}

static void add_memory(struct x86_dataflow *flow, const ZydisDecodedOperand *operand)
{
    uint64_t registers = value_of(operand->mem.base) | value_of(operand->mem.index);

    if (operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN) {
        flow->reads |= registers;
        return;
    }
    flow->address_reads |= registers;
    flow->frame_slot = (int32_t)operand->mem.disp.value;
    flow->in_frame =
        operand->visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT &&
        operand->mem.index == ZYDIS_REGISTER_NONE &&
        (operand->mem.base == ZYDIS_REGISTER_RSP || operand->mem.base == ZYDIS_REGISTER_RBP);
}

static void add_register(struct x86_dataflow *flow, const ZydisDecodedOperand *operand)
{
    uint64_t value = value_of(operand->reg.value);

    if (operand->actions & (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE))
        flow->reads |= value;
    if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
        flow->writes |= value;
}

struct x86_dataflow x86_dataflow(struct x86_code code)
{
    ZydisDecoder decoder;
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];

    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (ZYAN_FAILED(
            ZydisDecoderDecodeFull(&decoder, code.bytes, code.size, &instruction, operands)) ||
        instruction.mnemonic == ZYDIS_MNEMONIC_NOP)
        return (struct x86_dataflow){0};

    const char *name = ZydisMnemonicGetString(instruction.mnemonic);
    struct x86_cost cost = x86_cost(&instruction, operands);
    struct x86_dataflow flow = {
        .latency = latency_of(name),
        .loads = cost.load,
        .stores = cost.store,
        .prefetches = instruction.meta.category == ZYDIS_CATEGORY_PREFETCH,
        .fuses = fuses(instruction.mnemonic),
    };
    for (unsigned i = 0; i < instruction.operand_count; i++) {
        if (operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER)
            add_register(&flow, &operands[i]);
        else if (operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
            add_memory(&flow, &operands[i]);
    }
    flow.extra_slots = __builtin_popcountll(flow.writes & GENERALS) > 1; /* one for each result */
    flow.divides = flow.latency == DIVISION_CYCLES;
    flow.is_vector = (flow.reads | flow.writes) & VECTORS;
    if (ignores_inputs(&instruction, operands, name))
        flow.reads = 0;
    if (instruction.meta.category == ZYDIS_CATEGORY_DATAXFER && flow.loads)
        flow.latency = 0;
    return flow;
}
