/* Works out the shape of a common instruction from its form. */
#include "engine/translate/form.h"

/* By prefix (none, 66, F2 or F3), REX.W, the 0F escape and the opcode. */
#define OPCODES (4U * 2 * 2 * 256)

#define GROUP_FORMS 16U

/* What tells an opcode's forms apart. */
enum {
    BY_MEMORY_OPERAND = 1,
    BY_MEMBER = 15, /* of a group: the reg field too */
    BY_REX_B = 16,
};

struct opcode {
    uint16_t first_form; /* 0 until it is met */
    uint8_t variants;
    uint8_t modrm_stand_in;
};

static struct opcode opcodes[OPCODES];
static struct form forms[UINT16_MAX / 2]; /* fewer than a quarter of the opcodes are groups */
static uint16_t form_count;

static struct opcode opcode_new(bool escaped, uint8_t opcode)
{
    static const uint64_t groups[2][4] = {
        {0, 0, 0x000000000000800f, 0xc0c00000ff0f00c3},
        {0x00000000ff002003, 0x000e000000000000, 0x04004000ffff0000, 0x0000000000000080},
    };
    bool has_modrm = guess_modrm(escaped, opcode);
    bool is_group = groups[escaped][opcode / 64] >> opcode % 64 & 1;
    struct opcode entry = {form_count + 1, has_modrm ? BY_MEMORY_OPERAND : BY_REX_B,
                           has_modrm ? 0 : 0xc0};

    if (is_group)
        entry.variants = BY_MEMBER;
    form_count = (uint16_t)(form_count + (is_group ? GROUP_FORMS : 2));
    return entry;
}

static unsigned named_register(enum field_use use, unsigned number, unsigned rex)
{
    unsigned mask = use == NAMES_BYTE && !rex ? 3 : 15;

    return (unsigned)(use != NAMES_OTHER) << (number & mask);
}

/* For the shapes that depend on just which registers are named. `bytes` start at the ModRM byte. */
static struct shape with_registers(struct shape shape, const struct form *form, unsigned rex,
                                   unsigned bytes)
{
    unsigned mod = bytes >> 6 & 3;
    unsigned reg = (bytes >> 3 & 7) | (rex & REX_R) << 1;
    unsigned has_sib = (mod != 3) & ((bytes & 7) == 4);
    unsigned rm = (bytes >> 8 * has_sib & 7) | (rex & REX_B) << 3;
    unsigned index = (bytes >> 11 & 7) | (rex & REX_X) << 2;
    unsigned no_base = (mod == 0) & ((rm & 7) == 5);
    unsigned by_reg = named_register(form->reg, reg, rex);
    unsigned by_rm =
        (named_register(form->rm, rm, rex) >> 16 * no_base) | (has_sib & (index != RSP)) << index;

    if (form->overwrites_reg | form->overwrites_rm)
        shape.overwrites = (by_reg & by_rm ? NO_REGISTER : form->overwrites_reg ? reg : rm) & 15U;
    if (no_base & !has_sib)
        shape_make_relative(&shape, form->other_registers | by_reg, rex & (REX_X | REX_B),
                            form->is_lea);
    return shape;
}

/* Compilers take a shape apart to change it, which costs more than all the rest. */
union shape_bits {
    struct shape shape;
    uint32_t bits;
};

static inline uint32_t bits_of(struct shape shape)
{
    return (union shape_bits){shape}.bits;
}

/* No processor can predict any of this, so it has few branches. */
static struct shape with_operands(const struct form *form, unsigned prefixes, unsigned rex,
                                  unsigned bytes)
{
    unsigned mod = bytes >> 6 & 3;
    unsigned has_sib = (mod != 3) & ((bytes & 7) == 4);
    unsigned base = (has_sib ? bytes >> 8 : bytes) & 7;
    unsigned displacement = (0x0410U >> 4 * mod & 15) + ((mod | (base ^ 5)) ? 0 : 4U);
    /* The fields that say 2 or 3, in the order of the bits that would make that r10 or r11. */
    unsigned low = (unsigned)((bytes & 0x30) == 0x10) * REX_R |
                   (has_sib && (bytes & 0x3000) == 0x1000 ? REX_X : 0) |
                   (unsigned)((base & 6) == 2);
    union shape_bits result;

    __builtin_memcpy(&result, &form->shape, sizeof result);
    result.bits += (prefixes + has_sib + displacement) * bits_of((struct shape){.length = 1}) +
                   (prefixes & -(unsigned)form->has_field) * bits_of((struct shape){.field = 1});
    result.bits |= (unsigned)((low & rex & form->extensions) != 0) *
                   bits_of((struct shape){.wants_r10_r11 = 1});
    if (form->overwrites_reg | form->overwrites_rm | ((bytes & 0xc7) == 5))
        return with_registers(result.shape, form, rex, bytes);
    return result.shape;
}

struct shape shape_of(const uint8_t *code, uint64_t available)
{
    unsigned prefix = 0, escaped = 0;
    unsigned has_rex, rex, modrm, variant;
    struct opcode *opcode;
    struct form *form;
    uint64_t bytes;

    if (available < LONGEST_INSTRUCTION)
        return shape_remembered(code, available);
    __builtin_memcpy(&bytes, code, sizeof bytes);
    if (__builtin_expect((uint8_t)bytes == 0x66 || (bytes & 0xfe) == 0xf2, false)) {
        prefix = bytes & 0x80 ? bytes & 3 : 1;
        bytes >>= 8;
    }
    has_rex = (bytes & 0xf0) == 0x40;
    rex = (uint8_t)bytes & -has_rex;
    bytes >>= 8 * has_rex;
    if (__builtin_expect((uint8_t)bytes == 0x0f, false)) {
        escaped = 1;
        bytes >>= 8;
    }

    opcode = &opcodes[prefix << 10 | (rex & REX_W) << 6 | escaped << 8 | (uint8_t)bytes];
    if (!opcode->first_form)
        *opcode = opcode_new(escaped, (uint8_t)bytes);
    /* Without a ModRM byte, it is as if there were one with registers that nothing uses. */
    modrm = (unsigned)(bytes >> 8) | opcode->modrm_stand_in;
    variant =
        (((modrm & 0xc0) != 0xc0) | (modrm >> 2 & 14) | (rex & REX_B) << 4) & opcode->variants;
    form = &forms[opcode->first_form + (variant | variant >> 4) % GROUP_FORMS];
    if (!form->usable) {
        if (!form->known)
            *form = form_decode(code, (struct opcode_guess){
                                          (prefix != 0) + has_rex, escaped, !opcode->modrm_stand_in,
                                          opcode->variants == BY_MEMBER, (uint8_t)bytes});
        if (!form->usable)
            return shape_remembered(code, available);
    }
    return with_operands(form, (prefix != 0) + has_rex, rex, modrm);
}
