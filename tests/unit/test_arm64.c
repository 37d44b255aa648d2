/* The arm64 classifier, on words from the GNU assembler. */
#include "arm64/describe.h"
#include "base/array.h"
#include "unit.h"

static void check_accesses(const uint32_t *words, size_t count, bool load, bool store)
{
    for (size_t i = 0; i < count; i++) {
        struct arm64_instruction instruction = arm64_decode(words[i]);
        bool right = instruction.load == load && instruction.store == store &&
                     instruction.ending == ENDS_FALLING && instruction.role == ARM64_PLAIN;

        assert_int_equal(right ? 0 : words[i], 0);
    }
}

TEST(no_access)
{
    static const uint32_t words[] = {
        0x8b020020, /* add x0, x1, x2 */
        0xd503201f, /* nop */
        0xd5033bbf, /* dmb ish */
        0x90000000, /* adrp x0, . */
        0xd53bd040, /* mrs x0, tpidr_el0 */
        0xd503233f, /* paciasp */
        0xf9800000, /* prfm pldl1keep, [x0] */
        0xf8a16800, /* prfm pldl1keep, [x0, x1] */
        0xf8801000, /* prfum pldl1keep, [x0, 1] */
        0xd8000000, /* prfm pldl1keep, . */
        0x85c00000, /* prfb pldl1keep, p0, [x0] */
        0xc460e000, /* prfd pldl1keep, p0, [x0, z0.d, lsl 3] */
    };
    check_accesses(words, LENGTH(words), false, false);
}

TEST(loads)
{
    static const uint32_t words[] = {
        0xf9400020, /* ldr x0, [x1] */
        0x58000000, /* ldr x0, . */
        0xb8804420, /* ldrsw x0, [x1], 4 */
        0x38e26820, /* ldrsb w0, [x1, x2] */
        0x3dc00020, /* ldr q0, [x1] */
        0xa8c107e0, /* ldp x0, x1, [sp], 16 */
        0x4c400800, /* ld4 {v0.4s-v3.4s}, [x0] */
        0xc8dffc20, /* ldar x0, [x1] */
        0xf8bfc020, /* ldapr x0, [x1] */
        0x99800020, /* ldapursw x0, [x1] */
        0xf8200420, /* ldraa x0, [x1] */
        0xd9600020, /* ldg x0, [x1] */
        0xa400a000, /* ld1b z0.b, p0/z, [x0] */
    };
    check_accesses(words, LENGTH(words), true, false);
}

TEST(stores)
{
    static const uint32_t words[] = {
        0x39000020, /* strb w0, [x1] */
        0x3d800020, /* str q0, [x1] */
        0xa9bf7bfd, /* stp x29, x30, [sp, -16]! */
        0x0d000c00, /* st1 {v0.b}[3], [x0] */
        0x889ffc20, /* stlr w0, [x1] */
        0xd9000020, /* stlur x0, [x1] */
        0xd9200820, /* stg x0, [x1] */
        0xd50b7420, /* dc zva, x0 */
        0xe400e000, /* st1b z0.b, p0, [x0] */
    };
    check_accesses(words, LENGTH(words), false, true);
}

TEST(atomics)
{
    static const uint32_t words[] = {
        0xc8a07c41, /* cas x0, x1, [x2] */
        0x48207c82, /* casp x0, x1, x2, x3, [x4] */
        0xf8e00041, /* ldaddal x0, x1, [x2] */
        0xb8208041, /* swp w0, w1, [x2] */
    };
    check_accesses(words, LENGTH(words), true, true);
}

TEST(branches)
{
    static const struct {
        uint32_t word;
        enum run_ending ending;
        int64_t distance;
    } rows[] = {
        {0x16000000, ENDS_JUMP, -0x8000000},     /* b .-0x8000000 */
        {0x95ffffff, ENDS_CALL, 0x7fffffc},      /* bl .+0x7fffffc */
        {0x54ffffc1, ENDS_CONDITIONAL, -8},      /* b.ne .-8 */
        {0x5400004e, ENDS_JUMP, 8},              /* b.al .+8 */
        {0xb47fffe3, ENDS_CONDITIONAL, 0xffffc}, /* cbz x3, .+0xffffc */
        {0xb7fc0003, ENDS_CONDITIONAL, -0x8000}, /* tbnz x3, 63, .-0x8000 */
        {0xd61f0220, ENDS_INDIRECT_JUMP, 0},     /* br x17 */
        {0xd71f0822, ENDS_INDIRECT_JUMP, 0},     /* braa x1, x2 */
        {0xd63f0020, ENDS_INDIRECT_CALL, 0},     /* blr x1 */
        {0xd63f083f, ENDS_INDIRECT_CALL, 0},     /* blraaz x1 */
        {0xd65f03c0, ENDS_RETURN, 0},            /* ret */
        {0xd65f0bff, ENDS_RETURN, 0},            /* retaa */
    };
    for (size_t i = 0; i < LENGTH(rows); i++) {
        assert_int_equal(arm64_decode(rows[i].word).ending, rows[i].ending);
        assert_int_equal(arm64_decode(rows[i].word).distance, rows[i].distance);
    }
}

TEST(roles)
{
    static const struct {
        uint32_t word;
        enum arm64_role role;
    } rows[] = {
        {0xd4000001, ARM64_SYSTEM_CALL},     /* svc 0 */
        {0xd51bd040, ARM64_SYSTEM_WRITE},    /* msr tpidr_el0, x0 */
        {0xd5033f5f, ARM64_CLEAR_EXCLUSIVE}, /* clrex */
        {0x085f7c20, ARM64_LOAD_EXCLUSIVE},  /* ldxrb w0, [x1] */
        {0xc87f8440, ARM64_LOAD_EXCLUSIVE},  /* ldaxp x0, x1, [x2] */
        {0xc800fc41, ARM64_STORE_EXCLUSIVE}, /* stlxr w0, x1, [x2] */
        {0x88200861, ARM64_STORE_EXCLUSIVE}, /* stxp w0, w1, w2, [x3] */
    };
    for (size_t i = 0; i < LENGTH(rows); i++)
        assert_int_equal(arm64_decode(rows[i].word).role, rows[i].role);
}

TEST(plt_stub)
{
    const uint32_t stub[] = {0xb0000bd0, 0xf9400611, 0x91002210, 0xd61f0220};
    uint64_t slot = 0;

    assert_int_equal(arm64_slot_jump((const uint8_t *)stub, sizeof stub, 0x27230, &slot),
                     sizeof stub);
    assert_int_equal(slot, 0x1a0008);
    assert_int_equal(arm64_slot_jump((const uint8_t *)stub, sizeof stub - 1, 0x27230, &slot), 0);
}

TEST(addresses_are_left_out_but_offsets_kept)
{
    const uint32_t page = 0x900003d0, other_page = 0xb0000130; /* adrp x16 */
    const uint32_t load = 0x39417e10, other_load = 0x394dc210; /* ldrb w16, [x16, offset] */
    uint32_t one = 0, other = 0;

    assert_int_equal(arm64_without_addresses(page, &one),
                     arm64_without_addresses(other_page, &other));
    assert_int_equal(arm64_without_addresses(load, &one),
                     arm64_without_addresses(other_load, &other));
    assert_int_equal(arm64_without_addresses(load, &one), load);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_access), cmocka_unit_test(loads),
        cmocka_unit_test(stores),    cmocka_unit_test(atomics),
        cmocka_unit_test(branches),  cmocka_unit_test(roles),
        cmocka_unit_test(plt_stub),  cmocka_unit_test(addresses_are_left_out_but_offsets_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
