#include "arm64/describe.h"

#include <inttypes.h>
#include <stdio.h>

uint32_t arm64_without_addresses(uint32_t word, uint32_t *page_registers)
{
    struct arm64_instruction instruction = arm64_decode(word);
    uint32_t destination = 1U << arm64_bits(word, 4, 0);
    bool from_page = *page_registers >> arm64_bits(word, 9, 5) & 1;

    if (instruction.ending != ENDS_FALLING)
        return word & ~instruction.distance_bits;
    if (!instruction.store)
        *page_registers &= ~destination;
    if ((word & 0x9f000000) == 0x90000000) /* adrp */
        *page_registers |= destination;
    if ((word & 0x1f000000) == 0x10000000) /* adr, adrp */
        return word & 0x9f00001f;
    if ((word & 0x3b000000) == 0x18000000) /* ldr of a literal */
        return word & 0xff00001f;
    /* add, ldr or str, with an offset of 12 bits */
    if (from_page && ((word & 0xffc00000) == 0x91000000 || (word & 0x3b000000) == 0x39000000))
        return word & 0xffc003ff;
    return word;
}

static const char *kind_of(const struct arm64_instruction *instruction)
{
    static const char *const endings[] = {
        [ENDS_CONDITIONAL] = " branch",
        [ENDS_JUMP] = " jump",
        [ENDS_CALL] = " call",
        [ENDS_INDIRECT_JUMP] = " indirect jump",
        [ENDS_INDIRECT_CALL] = " indirect call",
        [ENDS_RETURN] = " return",
    };

    if (instruction->ending != ENDS_FALLING)
        return endings[instruction->ending];
    if (instruction->role == ARM64_SYSTEM_CALL)
        return " system call";
    if (instruction->load)
        return instruction->store ? " load, store" : " load";
    return instruction->store ? " store" : "";
}

struct arm64_text arm64_describe(uint32_t word, uint64_t address)
{
    struct arm64_instruction instruction = arm64_decode(word);
    struct arm64_text result;
    char target[24] = "";

    if (instruction.distance_bits)
        snprintf(target, sizeof target, " 0x%" PRIx64, address + (uint64_t)instruction.distance);
    snprintf(result.text, sizeof result.text, ".inst 0x%08" PRIx32 "%s%s", word,
             kind_of(&instruction), target);
    return result;
}
