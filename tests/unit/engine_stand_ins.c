/* What the engine's decoding calls, for an ordinary process. */
#include "engine/kernel/emulate.h"
#include "engine/translate/zydis.h"

ZyanStatus zydis_decode(const uint8_t *code, size_t size, ZydisDecodedInstruction *instruction,
                        ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT])
{
    ZydisDecoder decoder;

    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return ZydisDecoderDecodeFull(&decoder, code, size, instruction, operands);
}

bool is_emulated(ZydisMnemonic mnemonic)
{
    return mnemonic == ZYDIS_MNEMONIC_RDPMC;
}
