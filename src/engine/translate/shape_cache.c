/* Remembers by their first bytes the shapes that no form gives. How many bytes to take is only a
 * guess: a shape is kept only if Zydis confirms that they decide it, so a wrong guess costs just
 * time. */
#include "engine/translate/form.h"

#define SET_BITS 10
#define WAYS 5
#define LONGEST_KEY 7U

/* One cache line, since a miss in the processor's cache is most of what a look-up costs. */
struct set {
    _Alignas(64) uint64_t keys[WAYS];
    struct shape shapes[WAYS];
    uint32_t next_victim;
};

static struct set sets[1U << SET_BITS];

static bool is_prefix(uint8_t byte)
{
    return (byte & 0xfc) == 0x64 || (byte & 0xfc) == 0xf0 || (byte & 0xe7) == 0x26;
}

/* The bytes before the displacement and immediate. Those of `bytes` run out as zeroes. */
static unsigned guess_key_length(uint64_t bytes)
{
    unsigned length = 0;
    unsigned skip;
    uint8_t opcode;
    bool modrm = true;

    for (; is_prefix((uint8_t)bytes); bytes >>= 8)
        length++;
    skip = (bytes & 0xf0) == 0x40;
    opcode = (uint8_t)(bytes >> 8 * skip);
    if (opcode == 0x0f) {
        opcode = (uint8_t)(bytes >> 8 * ++skip);
        modrm = guess_modrm(true, opcode);
        if ((opcode & 0xfd) == 0x38)
            modrm = ++skip;
    } else if ((opcode & 0xfe) == 0xc4 || opcode == 0x62) {
        skip = opcode == 0x62 ? 4 : 3 - opcode % 2U; /* EVEX and VEX */
    } else if (opcode == 0xcd) {
        return length + skip + 2;
    } else {
        modrm = guess_modrm(false, opcode);
    }
    bytes >>= 8 * ++skip;
    return length + skip + modrm + (modrm & ((bytes & 7) == 4) & ((bytes & 0xc0) != 0xc0));
}

static struct shape learn(struct set *set, uint64_t key, const uint8_t *code, uint64_t available)
{
    unsigned deciding_bytes;
    struct shape shape = shape_decode(code, available, &deciding_bytes);

    if (deciding_bytes <= key >> 8 * LONGEST_KEY) {
        unsigned way = set->next_victim++ % WAYS;

        set->keys[way] = key;
        set->shapes[way] = shape;
    }
    return shape;
}

struct shape shape_remembered(const uint8_t *code, uint64_t available)
{
    uint64_t key = 0;
    uint64_t length;
    struct set *set;
    unsigned found = WAYS;

    if (!available)
        return (struct shape){.operation = OP_UNFETCHABLE};
    if (available >= sizeof key)
        __builtin_memcpy(&key, code, sizeof key);
    else
        memcpy(&key, code, available);
    length = smaller(guess_key_length(key), LONGEST_KEY);
    key = key % (UINT64_C(1) << 8 * length) | length << 8 * LONGEST_KEY;
    set = &sets[key * 0x9e3779b97f4a7c15 >> (64 - SET_BITS)];
#pragma GCC unroll 5
    for (unsigned way = 0; way < WAYS; way++)
        found = set->keys[way] == key ? way : found;
    if (found == WAYS)
        return learn(set, key, code, available);
    return set->shapes[found].length <= available ? set->shapes[found]
                                                  : (struct shape){.operation = OP_UNFETCHABLE};
}
