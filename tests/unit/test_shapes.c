/* The engine works most shapes out from others with the same opcode. Each must be what Zydis says.
 */
#include "engine/translate/shape.h"
#include "unit/unit.h"

static uint64_t seed = 1;

static uint8_t random_byte(void)
{
    return (uint8_t)(next_random(&seed) >> 32);
}

static void check(const uint8_t *start, size_t size)
{
    uint8_t code[LONGEST_INSTRUCTION + 1];
    unsigned deciding_bytes;

    for (size_t i = 0; i < sizeof code; i++)
        code[i] = i < size ? start[i] : random_byte();
    struct shape quick = shape_of(code, LONGEST_INSTRUCTION);
    struct shape expected = shape_decode(code, LONGEST_INSTRUCTION, &deciding_bytes);
    uint32_t quick_bits = 0, expected_bits = 0;

    memcpy(&quick_bits, &quick, sizeof quick);
    memcpy(&expected_bits, &expected, sizeof expected);
    /* The top two bits are padding. */
    if ((quick_bits ^ expected_bits) << 2)
        print_error("for %02x %02x %02x %02x %02x %02x\n", code[0], code[1], code[2], code[3],
                    code[4], code[5]);
    assert_int_equal(quick_bits << 2, expected_bits << 2);
}

/* Every ModRM byte, from a random one on, since the first is the one that the others follow. */
static void check_opcode(uint8_t prefix, unsigned rex_w, bool escaped, uint8_t opcode)
{
    uint8_t first = random_byte();

    for (unsigned i = 0; i < 256; i++) {
        uint8_t code[5];
        size_t size = 0;

        if (prefix)
            code[size++] = prefix;
        if (rex_w || random_byte() & 1)
            code[size++] = (uint8_t)(0x40 | rex_w | (random_byte() & 7));
        if (escaped)
            code[size++] = 0x0f;
        code[size++] = opcode;
        code[size++] = (uint8_t)(first + i);
        check(code, size);
    }
}

TEST(every_opcode_with_every_modrm_byte)
{
    static const uint8_t prefixes[] = {0, 0x66, 0xf2, 0xf3};

    for (unsigned choice = 0; choice < 4 * 2 * 2 * 256; choice++)
        check_opcode(prefixes[choice >> 10], choice >> 6 & 8, choice >> 8 & 1, (uint8_t)choice);
}

TEST(an_opcode_that_follows_the_displacement)
{
    check((const uint8_t[]){0x0f, 0x0f, 0x48, 0x10, 0x9e}, 5); /* pfadd */
    check((const uint8_t[]){0x0f, 0x0f, 0x48, 0x10, 0x00}, 5); /* nothing */
}

TEST(random_bytes)
{
    for (unsigned i = 0; i < 500000; i++)
        check(NULL, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_opcode_with_every_modrm_byte),
        cmocka_unit_test(an_opcode_that_follows_the_displacement),
        cmocka_unit_test(random_bytes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
