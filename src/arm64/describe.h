/* arm64 instructions as views and comparisons see them. */
#ifndef TARE_ARM64_DESCRIBE_H
#define TARE_ARM64_DESCRIBE_H

#include "arm64/instruction.h"

#define ARM64_NOP 0xd503201f

/* The word less any address in it. An address comes in two parts, so *page_registers remembers,
 * from one instruction to the next, which registers hold the first. It starts at 0. */
uint32_t arm64_without_addresses(uint32_t word, uint32_t *page_registers);

struct arm64_text {
    char text[64];
};

/* Not a disassembly: the word, what it counts as, and where it branches to. */
struct arm64_text arm64_describe(uint32_t word, uint64_t address);

#endif
