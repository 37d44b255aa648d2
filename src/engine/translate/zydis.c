#include "engine/translate/zydis.h"

#include "engine/core/elf_image.h"
#include "engine/core/processor.h"

/* SSE, AVX and AVX-512: whatever a compiler may have used for Zydis. */
#define VECTOR_FEATURES 0xe6
#define VECTOR_STATE_SIZE 4096

static struct elf_image library;
static const Elf64_Sym *symbols;
static const char *names;
static ZydisDecoder decoder;
static __typeof__(ZydisDecoderDecodeFull) *decode_full;

static void unexpected_call(void)
{
    give_up("Zydis called a function that the translator does not provide; please report this");
}

static uint64_t imported(const char *name)
{
    if (same_text(name, "memcpy") || same_text(name, "memmove") || same_text(name, "__memcpy_chk"))
        return (uint64_t)memmove;
    if (same_text(name, "memset") || same_text(name, "__memset_chk"))
        return (uint64_t)memset;
    return same_text(name, "strlen") ? (uint64_t)strlen : (uint64_t)unexpected_call;
}

static void relocate(int64_t table_tag, int64_t size_tag)
{
    const Elf64_Rela *entry =
        (const Elf64_Rela *)(library.bias + elf_dynamic_value(library.dynamic, table_tag));

    for (uint64_t n = elf_dynamic_value(library.dynamic, size_tag) / sizeof *entry; n;
         n--, entry++) {
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(entry->r_info)];
        uint64_t value = symbol == symbols || symbol->st_shndx != SHN_UNDEF
                             ? library.bias + symbol->st_value
                             : imported(names + symbol->st_name);

        value += (uint64_t)entry->r_addend;
        __builtin_memcpy((void *)(library.bias + entry->r_offset), &value, sizeof value);
    }
}

/* Packed relative relocations: an address, or a bitmap of the 63 words that follow. */
static void relocate_packed(void)
{
    const uint64_t *entry =
        (const uint64_t *)(library.bias + elf_dynamic_value(library.dynamic, DT_RELR));
    uint64_t *next = (uint64_t *)library.bias;

    for (uint64_t n = elf_dynamic_value(library.dynamic, DT_RELRSZ) / 8; n; n--, entry++) {
        if (!(*entry & 1)) {
            next = (uint64_t *)(library.bias + *entry);
            *next++ += library.bias;
            continue;
        }
        for (unsigned bit = 1; bit < 64; bit++, next++)
            if (*entry >> bit & 1)
                *next += library.bias;
    }
}

/* Linkers put the names straight after the symbols, or after their versions. */
static uint64_t exported(const char *name)
{
    uint64_t names_size = elf_dynamic_value(library.dynamic, DT_STRSZ);

    for (const Elf64_Sym *symbol = symbols; (const char *)(symbol + 1) <= names; symbol++)
        if (symbol->st_name < names_size && same_text(names + symbol->st_name, name))
            return library.bias + symbol->st_value;
    give_up("the Zydis library has no %s; install Zydis 4", name);
}

/* Zydis is compiled for an ordinary process: it uses vector registers, and reads a stack canary
 * through FS, which the program may not have set yet. */
static _Alignas(64) uint8_t vector_state[VECTOR_STATE_SIZE];
static uint64_t program_fs;

static void enter_library(void)
{
    static uint64_t thread_block[8];

    save_vector_state(vector_state, processor.xsave ? VECTOR_FEATURES : 0);
    program_fs = read_fs_base();
    write_fs_base((uint64_t)thread_block);
}

static void leave_library(void)
{
    write_fs_base(program_fs);
    restore_vector_state(vector_state, processor.xsave ? VECTOR_FEATURES : 0);
}

void zydis_load(int fd)
{
    __typeof__(ZydisDecoderInit) *initialise;

    library = elf_image_map(fd, 0, false);
    symbols = (const Elf64_Sym *)(library.bias + elf_dynamic_value(library.dynamic, DT_SYMTAB));
    names = (const char *)(library.bias + elf_dynamic_value(library.dynamic, DT_STRTAB));
    relocate_packed();
    relocate(DT_RELA, DT_RELASZ);
    relocate(DT_JMPREL, DT_PLTRELSZ);
    initialise = (__typeof__(initialise))exported("ZydisDecoderInit");
    decode_full = (__typeof__(decode_full))exported("ZydisDecoderDecodeFull");
    enter_library();
    initialise(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    leave_library();
}

ZyanStatus zydis_decode(const uint8_t *code, size_t size, ZydisDecodedInstruction *instruction,
                        ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT])
{
    ZyanStatus status;

    enter_library();
    status = decode_full(&decoder, code, size, instruction, operands);
    leave_library();
    return status;
}
