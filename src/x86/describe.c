#include "x86/describe.h"

#include <stdio.h>
#include <string.h>

#include <Zydis/Zydis.h>

#include "base/map.h"

static void blank(uint8_t *bytes, unsigned offset, unsigned bits)
{
    memset(bytes + offset, 0, bits / 8);
}

static uint64_t hash_without_addresses(const ZydisDecodedInstruction *instruction,
                                       const uint8_t *code, uint64_t start, uint64_t end)
{
    const ZydisDecodedInstructionRaw *raw = &instruction->raw;
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    memcpy(bytes, code, instruction->length);
    bool from_rip = raw->modrm.mod == 0 && raw->modrm.rm == 5;
    uint64_t displacement = (uint64_t)raw->disp.value;
    if (raw->disp.size >= 32 && (from_rip || (displacement >= start && displacement <= end && end)))
        blank(bytes, raw->disp.offset, raw->disp.size);
    uint64_t immediate = raw->imm[0].value.u;
    if (raw->imm[0].size >= 32 && immediate >= start && immediate <= end && end)
        blank(bytes, raw->imm[0].offset, raw->imm[0].size);
    return hash_bytes(bytes, instruction->length, 0);
}

struct x86_outline x86_outline(struct x86_code code, uint64_t fixed_start, uint64_t fixed_end)
{
    ZydisDecoder decoder;
    ZydisDecodedInstruction instruction;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
    if (ZYAN_FAILED(
            ZydisDecoderDecodeInstruction(&decoder, NULL, code.bytes, code.size, &instruction)))
        return (struct x86_outline){.hash = code.bytes[0], .length = 1};

    struct x86_outline outline = {
        .mnemonic = (uint16_t)instruction.mnemonic,
        .length = instruction.length,
        .has_target = instruction.raw.imm[0].is_relative,
        .is_call = instruction.mnemonic == ZYDIS_MNEMONIC_CALL,
        .is_padding = instruction.mnemonic == ZYDIS_MNEMONIC_NOP,
    };
    if (outline.has_target) {
        /* Not its bytes: a jump is short or long according to how far it goes. */
        outline.hash = instruction.mnemonic;
        outline.target = code.address + instruction.length + instruction.raw.imm[0].value.u;
    } else {
        outline.hash = hash_without_addresses(&instruction, code.bytes, fixed_start, fixed_end);
    }
    return outline;
}

struct x86_text x86_disassemble(struct x86_code code)
{
    ZydisDecoder decoder;
    ZydisFormatter formatter;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    static const ZydisFormatterProperty turned_off[] = {
        ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
        ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_FORMATTER_PROP_IMM_PADDING};
    for (size_t i = 0; i < sizeof turned_off / sizeof *turned_off; i++)
        ZydisFormatterSetProperty(&formatter, turned_off[i], 0);

    struct x86_text result;
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (ZYAN_FAILED(
            ZydisDecoderDecodeFull(&decoder, code.bytes, code.size, &instruction, operands)) ||
        ZYAN_FAILED(ZydisFormatterFormatInstruction(&formatter, &instruction, operands,
                                                    instruction.operand_count_visible, result.text,
                                                    sizeof result.text, code.address, NULL)))
        snprintf(result.text, sizeof result.text, ".byte 0x%02x", code.bytes[0]);
    return result;
}
