/* What tare needs to know about one x86-64 instruction. Needs no libc, so the engine shares it. */
#ifndef TARE_X86_INSTRUCTION_H
#define TARE_X86_INSTRUCTION_H

#include <stdbool.h>
#include <stdint.h>

#include <Zydis/Zydis.h>

#include "wire/run.h"

/* What an instruction adds to the counts. */
struct x86_cost {
    enum run_ending ending;
    bool load, store;
    bool rep; /* a repeated string instruction */
};

struct x86_cost x86_cost(const ZydisDecodedInstruction *instruction,
                         const ZydisDecodedOperand *operands);

#endif
