/* Moves every RIP-relative instruction that Zydis knows, and decodes the result. This needs no
 * processor that can run them, so AVX-512 is checked everywhere. */
#include "engine/translate/relocate.h"
#include "engine/translate/zydis.h"
#include "unit/unit.h"

#define ORIGIN UINT64_C(0x400000)
#define DISPLACEMENT 0x12345

struct decoded {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static unsigned checked;

static bool decode(const uint8_t *code, struct decoded *decoded)
{
    return ZYAN_SUCCESS(
        zydis_decode(code, ZYDIS_MAX_INSTRUCTION_LENGTH, &decoded->instruction, decoded->operands));
}

static ZydisRegister widened(ZydisRegister reg)
{
    return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
}

/* Returns the operand that was moved. All the others must be as they were, and not use `scratch`.
 */
static const ZydisDecodedOperand *compare(const struct decoded *old, const struct decoded *moved,
                                          ZydisRegister scratch)
{
    const ZydisDecodedOperand *memory = NULL;

    assert_int_equal(moved->instruction.mnemonic, old->instruction.mnemonic);
    assert_int_equal(moved->instruction.operand_count, old->instruction.operand_count);
    assert_memory_equal(&moved->instruction.avx, &old->instruction.avx,
                        sizeof old->instruction.avx);
    for (unsigned i = 0; i < old->instruction.operand_count; i++) {
        const ZydisDecodedOperand *was = &old->operands[i];

        assert_int_equal(moved->operands[i].size, was->size);
        if (was->type == ZYDIS_OPERAND_TYPE_MEMORY && was->mem.base == ZYDIS_REGISTER_RIP) {
            memory = &moved->operands[i];
            assert_int_equal(memory->mem.index, ZYDIS_REGISTER_NONE);
            continue;
        }
        assert_memory_equal(&moved->operands[i], was, sizeof *was);
        if (scratch && was->type == ZYDIS_OPERAND_TYPE_REGISTER)
            assert_int_not_equal(widened(was->reg.value), scratch);
    }
    assert_non_null(memory);
    return memory;
}

static void check_address(const struct decoded *old, const uint8_t *start, const uint8_t *end,
                          uint64_t expected)
{
    struct decoded moved;
    ZyanU64 address = 0;

    assert_true(decode(start, &moved));
    assert_int_equal(moved.instruction.length, end - start);
    ZydisCalcAbsoluteAddress(&moved.instruction, compare(old, &moved, ZYDIS_REGISTER_NONE),
                             (uint64_t)start, &address);
    assert_int_equal(address, expected);
}

static void check_scratch(const struct decoded *old, const uint8_t *code, struct shape shape)
{
    ZydisRegister scratch = ZYDIS_REGISTER_RAX + shape.scratch;
    const ZydisDecodedOperand *memory;
    uint8_t buffer[64];
    struct decoded moved;
    const uint8_t *end = relocate_to_scratch(buffer, code, shape);

    assert_true(decode(buffer, &moved));
    assert_int_equal(moved.instruction.length, end - buffer);
    memory = compare(old, &moved, scratch);
    assert_int_equal(memory->mem.base, scratch);
    assert_int_equal(memory->mem.disp.value, 0);
}

/* `prefix` is all that comes before the opcode. */
static void check_opcodes(const uint8_t *prefix, size_t size, unsigned reg)
{
    for (unsigned opcode = 0; opcode < 256; opcode++) {
        uint8_t code[48] = {0};
        uint8_t buffer[64];
        struct decoded old;
        struct shape shape;
        uint64_t operand;

        memcpy(code, prefix, size);
        memcpy(code + size,
               (uint8_t[]){(uint8_t)opcode, (uint8_t)(reg << 3 | 5), 0x45, 0x23, 1, 0, 0x31, 0x32},
               8);
        if (!decode(code, &old))
            continue;
        shape = shape_of(code, ZYDIS_MAX_INSTRUCTION_LENGTH);
        assert_int_equal(shape.length, old.instruction.length);
        if (!shape.rip_relative || shape.field != size + 1 || shape.short_address ||
            shape.operation != OP_PLAIN || old.instruction.mnemonic == ZYDIS_MNEMONIC_NOP)
            continue;
        operand = relative_operand(shape, code, ORIGIN);
        assert_int_equal(operand, ORIGIN + shape.length + DISPLACEMENT);
        check_address(&old, buffer, relocate_nearby(buffer, code, shape, (uint64_t)buffer - ORIGIN),
                      (uint64_t)buffer - ORIGIN);
        if (shape.takes_sib)
            check_address(&old, buffer, relocate_to_absolute(buffer, code, shape, operand),
                          operand);
        check_scratch(&old, code, shape);
        checked++;
    }
}

/* Each bit of `choice` picks one field: X and B, W, the implied prefix, and rsi or rdi as operands.
 */
static void test_evex(void **state)
{
    (void)state;
    checked = 0;
    for (unsigned map = 1; map <= 6; map++)
        for (unsigned choice = 0; choice < 256; choice++) {
            unsigned source = choice & 32 ? 0x78 : 0x48;
            uint8_t prefix[] = {0x62, (uint8_t)(0x90 | (choice & 3) << 5 | map),
                                (uint8_t)((choice & 4) << 5 | source | 4 | (choice >> 3 & 3)),
                                (uint8_t)((choice & 64 ? 0x41 : 0) | (choice & 128 ? 0x18 : 0x08))};

            check_opcodes(prefix, sizeof prefix, 6);
        }
    assert_true(checked > 10000);
}

static void test_vex_and_xop(void **state)
{
    (void)state;
    checked = 0;
    for (unsigned map = 1; map <= 10; map++)
        for (unsigned choice = 0; choice < 128; choice++) {
            uint8_t fields = (uint8_t)((choice & 4) << 5 | (choice & 32 ? 0x78 : 0x40) |
                                       (choice & 64) >> 4 | (choice >> 3 & 3));

            check_opcodes((uint8_t[]){map < 8 ? 0xc4 : 0x8f,
                                      (uint8_t)(0x80 | (choice & 3) << 5 | map), fields},
                          3, 6);
            if (map == 1)
                check_opcodes((uint8_t[]){0xc5, fields}, 2, 6);
        }
    assert_true(checked > 10000);
}

static void test_legacy(void **state)
{
    static const uint8_t prefixes[] = {0x3e, 0x66, 0xf2, 0xf3};

    (void)state;
    checked = 0;
    for (unsigned choice = 0; choice < 4 * 16 * 8; choice++) {
        uint8_t prefix[] = {prefixes[choice % 4], (uint8_t)(0x40 + choice / 4 % 16), 0x0f,
                            choice & 64 ? 0x38 : 0x3a};

        for (size_t size = 2; size <= sizeof prefix; size++)
            check_opcodes(prefix, size, choice / 64);
    }
    assert_true(checked > 10000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_evex),
        cmocka_unit_test(test_vex_and_xop),
        cmocka_unit_test(test_legacy),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
