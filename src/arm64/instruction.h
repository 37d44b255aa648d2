/* What tare needs to know about one arm64 instruction. Builds on any processor. */
#ifndef TARE_ARM64_INSTRUCTION_H
#define TARE_ARM64_INSTRUCTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "wire/run.h"

#define ARM64_SIZE sizeof(uint32_t)
#define ARM64_LONGEST_SLOT_JUMP (5 * ARM64_SIZE)

enum arm64_role {
    ARM64_PLAIN,
    ARM64_SYSTEM_CALL,
    ARM64_SYSTEM_WRITE, /* to a system register, or an operation on a cache */
    ARM64_LOAD_EXCLUSIVE,
    ARM64_STORE_EXCLUSIVE,
    ARM64_CLEAR_EXCLUSIVE,
};

struct arm64_instruction {
    enum run_ending ending;
    enum arm64_role role;
    bool load, store;
    int64_t distance;       /* from a direct branch to its target */
    uint32_t distance_bits; /* where that is in the word; 0 for any other instruction */
};

/* For a word that is no instruction, and so never retires, the answer means nothing. */
struct arm64_instruction arm64_decode(uint32_t word);

/* If the code starts with a PLT's jump through a slot, returns its size and sets *slot; else 0. */
size_t arm64_slot_jump(const uint8_t *code, size_t size, uint64_t address, uint64_t *slot);

static inline uint32_t arm64_word(const uint8_t *code)
{
    return code[0] | (uint32_t)code[1] << 8 | (uint32_t)code[2] << 16 | (uint32_t)code[3] << 24;
}

/* Bits `high` down to `low`, as Arm's manual numbers them. */
static inline uint32_t arm64_bits(uint32_t word, unsigned high, unsigned low)
{
    return word >> low & ((2U << (high - low)) - 1);
}

#endif
