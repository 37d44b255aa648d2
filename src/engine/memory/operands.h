/* Which addresses an instruction touches, in terms of its registers. */
#ifndef TARE_ENGINE_OPERANDS_H
#define TARE_ENGINE_OPERANDS_H

#include "engine/translate/shape.h"

#define NO_OPERAND_REGISTER 0xff

struct memory_operand {
    int32_t displacement;
    uint8_t base, index; /* enum reg, or NO_OPERAND_REGISTER; for a gather, a vector's number */
    uint8_t shift;       /* the index is multiplied by 1 << shift */
    uint8_t access;      /* enum cache_access */
};

/* Operands with a fixed address, and those at a fixed place in the stack frame or thread-local
 * storage, are left out. They are a large share of all accesses and seldom miss. */
struct operands {
    struct memory_operand memory[2];
    uint16_t written; /* a bit for each general register */
    uint8_t count;
    uint8_t element_bytes;      /* of a string instruction, or of a gather's indexes */
    uint8_t lanes;              /* not 0 for a gather or scatter */
    bool evex, short_addresses; /* the latter has the address-size prefix */
};

/* Good until the next call. */
const struct operands *operands_of(const uint8_t *code, struct shape shape);

#endif
