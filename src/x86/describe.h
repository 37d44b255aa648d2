/* Instructions as views and comparisons see them. */
#ifndef TARE_X86_DESCRIBE_H
#define TARE_X86_DESCRIBE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct x86_code {
    const uint8_t *bytes;
    size_t size; /* at least 1 */
    uint64_t address;
};

struct x86_outline {
    uint64_t hash;   /* of all but the addresses in it */
    uint64_t target; /* if it has one */
    uint16_t mnemonic;
    uint8_t length; /* 1 for a byte that is no instruction */
    bool has_target, is_call, is_padding;
};

/* A constant from `fixed_start` up to `fixed_end` is taken for an address. */
struct x86_outline x86_outline(struct x86_code code, uint64_t fixed_start, uint64_t fixed_end);

struct x86_text {
    char text[128];
};

/* In Intel's syntax. */
struct x86_text x86_disassemble(struct x86_code code);

#endif
