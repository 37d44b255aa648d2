/* What the instructions with one opcode have in common, whichever registers and address their
 * ModRM byte names. A program has thousands of shapes but only a few hundred forms, so they spare
 * most calls to Zydis, and stay in the processor's cache. */
#ifndef TARE_ENGINE_FORM_H
#define TARE_ENGINE_FORM_H

#include "engine/translate/shape.h"

#define REX_B 1U
#define REX_X 2U
#define REX_R 4U
#define REX_W 8U

/* What a field of the ModRM byte names. */
enum field_use {
    NAMES_OTHER,
    NAMES_GENERAL,
    NAMES_BYTE, /* without REX, 4 to 7 are then the second bytes of 0 to 3 */
};

struct form {
    struct shape shape; /* its length and field leave out the prefixes, SIB and displacement */
    unsigned other_registers : 16;
    unsigned extensions : 3; /* the REX bits that extend the number of a general register */
    unsigned overwrites_reg : 1, overwrites_rm : 1;
    unsigned has_field : 1;
    unsigned usable : 1, known : 1;
    unsigned reg : 2, rm : 2; /* enum field_use */
    unsigned is_lea : 1;
};

/* How the bytes of an instruction were taken to begin. */
struct opcode_guess {
    unsigned prefixes; /* REX included */
    bool escaped, has_modrm;
    bool is_group; /* the reg field is part of the opcode */
    uint8_t opcode;
};

/* Asks Zydis. The form is usable only if the guess was right, and holds for every operand. */
__attribute__((noinline)) struct form form_decode(const uint8_t *code, struct opcode_guess guess);

/* Whether a ModRM byte is likely to follow the opcode, on its own or after 0F. */
static inline bool guess_modrm(bool escaped, uint8_t opcode)
{
    static const uint64_t bits[2][4] = {
        {0x0f0f0f0f0f0f0f0f, 0x00000a0800000000, 0x000000000000ffff, 0xc0c00000ff0f00c3},
        {0x0000ffffffffa00f, 0xff7fffffffffffff, 0xfffff838ffff0000, 0xffffffffffff00ff},
    };

    return bits[escaped][opcode / 64] >> opcode % 64 & 1;
}

/* Fills in what goes with a RIP-relative operand. `extensions` are the X and B bits of whichever
 * prefix has them. Leaving that prefix as it is makes one rewriting right for every encoding. */
static inline void shape_make_relative(struct shape *shape, unsigned used, unsigned extensions,
                                       bool is_lea)
{
    static const enum reg candidates[] = {RSI, RDI, RBP, RBX};
    unsigned bank = extensions & REX_B ? R8 : RAX;
    unsigned i = 0;

    while (i + 1 < LENGTH_OF(candidates) && (used >> (bank + candidates[i]) & 1))
        i++;
    shape->rip_relative = true;
    shape->scratch = (bank + candidates[i]) & 15U;
    shape->takes_sib = !(extensions & REX_X) && shape->length < LONGEST_INSTRUCTION;
    shape->takes_address = is_lea;
}

#endif
