/* The engine works most shapes out from others with the same opcode. Each must be what Zydis says.
 */
#include "engine/translate/shape.h"
#include "unit/unit.h"

static uint64_t seed = 1;

static uint8_t random_byte(void)
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (uint8_t)(seed >> 56);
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
        fail_msg("%02x %02x %02x %02x %02x %02x has the shape %08x, not %08x", code[0], code[1],
                 code[2], code[3], code[4], code[5], expected_bits, quick_bits);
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

static void test_every_opcode(void **state)
{
    static const uint8_t prefixes[] = {0, 0x66, 0xf2, 0xf3};

    (void)state;
    for (unsigned choice = 0; choice < 4 * 2 * 2 * 256; choice++)
        check_opcode(prefixes[choice >> 10], choice >> 6 & 8, choice >> 8 & 1, (uint8_t)choice);
}

static void test_random_bytes(void **state)
{
    (void)state;
    for (unsigned i = 0; i < 500000; i++)
        check(NULL, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_opcode),
        cmocka_unit_test(test_random_bytes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
