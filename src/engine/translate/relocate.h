/* The three ways to move an instruction with a RIP-relative operand. None touches its prefixes, so
 * each is right for legacy, VEX, XOP and EVEX encodings alike. They read and write up to 16 bytes
 * beyond the instruction, and return the end of the new one. */
#ifndef TARE_ENGINE_RELOCATE_H
#define TARE_ENGINE_RELOCATE_H

#include "engine/translate/shape.h"

#define MODRM_REG 0x38U

static inline uint8_t *copy_instruction_bytes(uint8_t *to, const uint8_t *from, unsigned size)
{
    uint64_t words[2];

    __builtin_memcpy(words, from, sizeof words);
    __builtin_memcpy(to, words, sizeof words);
    return to + size;
}

/* Gives the instruction another ModRM mode and base, and `size` bytes in place of its displacement.
 */
static inline uint8_t *with_operand(uint8_t *to, const uint8_t *code, struct shape shape,
                                    unsigned modrm, uint64_t bytes, unsigned size)
{
    unsigned after = shape.field + 5U;

    to = copy_instruction_bytes(to, code, shape.field);
    *to++ = (uint8_t)((code[shape.field] & MODRM_REG) | modrm);
    __builtin_memcpy(to, &bytes, sizeof bytes);
    return copy_instruction_bytes(to + size, code + after, shape.length - after);
}

/* For an operand within 2 GiB of `to`. */
static inline uint8_t *relocate_nearby(uint8_t *to, const uint8_t *code, struct shape shape,
                                       uint64_t operand)
{
    return with_operand(to, code, shape, 5, operand - (uint64_t)to - shape.length, 4);
}

/* For an operand in the low 2 GiB, if shape.takes_sib. */
static inline uint8_t *relocate_to_absolute(uint8_t *to, const uint8_t *code, struct shape shape,
                                            uint64_t operand)
{
    return with_operand(to, code, shape, 4, operand << 8 | 0x25, 5);
}

/* For any operand, once its address is in shape.scratch. */
static inline uint8_t *relocate_to_scratch(uint8_t *to, const uint8_t *code, struct shape shape)
{
    return with_operand(to, code, shape, 0x40 | (shape.scratch & 7U), 0, 1);
}

#endif
