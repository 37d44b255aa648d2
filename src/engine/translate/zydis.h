/* Zydis inside the engine. It comes only as a shared library, and the engine has no dynamic
 * loader, which would obey the program's LD_* variables and bring a second libc into its memory. */
#ifndef TARE_ENGINE_ZYDIS_H
#define TARE_ENGINE_ZYDIS_H

#include <Zydis/Zydis.h>

#include "engine/core/runtime.h"

/* Takes over the library's descriptor. */
void zydis_load(int fd);

/* Leaves the program's vector registers and FS as they were. Needs the engine's lock. */
ZyanStatus zydis_decode(const uint8_t *code, size_t size, ZydisDecodedInstruction *instruction,
                        ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT]);

/* The number of the general register that this is part of, or -1. */
int general_register(ZydisRegister reg);

#endif
