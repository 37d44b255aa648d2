/* Names PLT stubs after the relocation of the slot that each jumps through. */
#include <string.h>

#include "arm64/instruction.h"
#include "base/map.h"
#include "symbols/elf_layout.h"

struct slots {
    struct map names;     /* from a slot to the name of its symbol */
    struct map resolvers; /* from a slot to the function that picks its value at start-up */
    struct map chosen;    /* from such a function to its best STT_GNU_IFUNC symbol */
};

/* A processor's relocation types, and how to find its stubs in a section's code. */
struct plt_format {
    uint32_t relative, resolved, jump_slot, data_slot;
    void (*add_stubs)(piece_array *pieces, const uint8_t *code, const Elf64_Shdr *section,
                      const struct slots *slots);
};

static void read_relocations(struct slots *slots, const struct image *image, Elf_Scn *section,
                             const Elf64_Shdr *header, const struct plt_format *format)
{
    struct symbol_table table = image_symbols(image, elf_getscn(image->elf, header->sh_link));
    size_t count;
    const Elf64_Rela *relocations = image_table(section, sizeof *relocations, &count);
    /* Linkers put the relative ones first, and a large library has a great many. */
    while (count-- && ELF64_R_TYPE(relocations[count].r_info) != format->relative) {
        const Elf64_Rela *relocation = &relocations[count];
        uint64_t type = ELF64_R_TYPE(relocation->r_info);
        uint64_t symbol = ELF64_R_SYM(relocation->r_info);
        if (relocation->r_offset == MAP_NO_KEY || (uint64_t)relocation->r_addend == MAP_NO_KEY)
            continue;
        if (type == format->resolved) {
            *map_put(&slots->resolvers, relocation->r_offset) = (uint64_t)relocation->r_addend;
            map_put(&slots->chosen, (uint64_t)relocation->r_addend);
        } else if ((type == format->jump_slot || type == format->data_slot) &&
                   symbol < table.count) {
            *map_put(&slots->names, relocation->r_offset) =
                (uintptr_t)symbol_name(&table, &table.symbols[symbol]);
        }
    }
}

static void name_resolved_slots(struct slots *slots, const struct symbol_table *table)
{
    for (size_t i = 0; slots->chosen.count && i < table->count; i++) {
        const Elf64_Sym *symbol = &table->symbols[i];
        if (ELF64_ST_TYPE(symbol->st_info) != STT_GNU_IFUNC)
            continue;
        uint64_t *best = map_get(&slots->chosen, symbol->st_value);
        if (best && (!*best || better_alias(table, symbol, (const Elf64_Sym *)*best)))
            *best = (uintptr_t)symbol;
    }
    for (struct map_entry *slot = NULL; (slot = map_next(&slots->resolvers, slot));) {
        const Elf64_Sym *symbol = (const Elf64_Sym *)*map_put(&slots->chosen, slot->value);
        if (symbol)
            *map_put(&slots->names, slot->key) = (uintptr_t)symbol_name(table, symbol);
    }
}

/* The slot of a stub that is `[endbr64] [mov $index, %r11d] [bnd] jmp *slot(%rip)`, or 0. */
static uint64_t stub_slot(const uint8_t *code, uint64_t size, uint64_t address)
{
    enum {
        MOVE_SIZE = 6,
        JUMP_SIZE = 6
    };
    size_t at = memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;
    at += memcmp(code + at, "\x41\xbb", 2) == 0 ? MOVE_SIZE : 0;
    at += at < size && code[at] == 0xf2;
    if (at + JUMP_SIZE > size || memcmp(code + at, "\xff\x25", 2) != 0)
        return 0;
    int32_t displacement;
    memcpy(&displacement, code + at + 2, sizeof displacement);
    return address + at + JUMP_SIZE + (uint64_t)(int64_t)displacement;
}

static void add_stub(piece_array *pieces, uint64_t start, uint64_t end, uint64_t slot,
                     const struct slots *slots)
{
    const uint64_t *name = slot == MAP_NO_KEY ? NULL : map_get(&slots->names, slot);
    array_push(pieces, (struct piece){start, end, start, name ? (const char *)*name : NULL,
                                      .kind = PIECE_STUB});
}

static void add_x86_stubs(piece_array *pieces, const uint8_t *code, const Elf64_Shdr *section,
                          const struct slots *slots)
{
    /* Short stubs are a jump and a two-byte nop; sh_entsize is often 0. */
    uint64_t size =
        memcmp(code, "\xff\x25", 2) == 0 && memcmp(code + 6, "\x66\x90", 2) == 0 ? 8 : 16;
    for (uint64_t offset = 0; offset + size <= section->sh_size; offset += size) {
        uint64_t start = section->sh_addr + offset;
        uint64_t slot = stub_slot(code + offset, size, start);
        if (slot)
            add_stub(pieces, start, start + size, slot, slots);
    }
}

/* A stub may begin with `bti c`. The jump that follows `stp x16, x30` is the loader's own. */
static void add_arm64_stubs(piece_array *pieces, const uint8_t *code, const Elf64_Shdr *section,
                            const struct slots *slots)
{
    const uint32_t landing = 0xd503245f, saving = 0xa9bf7bf0;
    for (uint64_t offset = 0; offset < section->sh_size; offset += ARM64_SIZE) {
        uint64_t at = section->sh_addr + offset, slot;
        size_t size = arm64_slot_jump(code + offset, section->sh_size - offset, at, &slot);
        uint32_t before = offset ? arm64_word(code + offset - ARM64_SIZE) : 0;
        if (size && before != saving)
            add_stub(pieces, before == landing ? at - ARM64_SIZE : at, at + size, slot, slots);
    }
}

static const struct plt_format *format_of(const struct image *image)
{
    static const struct plt_format x86 = {R_X86_64_RELATIVE, R_X86_64_IRELATIVE, R_X86_64_JUMP_SLOT,
                                          R_X86_64_GLOB_DAT, add_x86_stubs};
    static const struct plt_format arm64 = {R_AARCH64_RELATIVE, R_AARCH64_IRELATIVE,
                                            R_AARCH64_JUMP_SLOT, R_AARCH64_GLOB_DAT,
                                            add_arm64_stubs};
    unsigned machine = elf64_getehdr(image->elf)->e_machine;
    return machine == EM_X86_64 ? &x86 : machine == EM_AARCH64 ? &arm64 : NULL;
}

static void add_section(piece_array *pieces, const struct image *image, const Elf64_Shdr *section,
                        const struct slots *slots)
{
    const uint8_t *code = image_bytes(image, section->sh_addr, section->sh_size);
    if (!code || section->sh_size < 8)
        return;
    /* Underneath the stubs: the code that hands a first call to the loader. */
    array_push(pieces, (struct piece){section->sh_addr, section->sh_addr + section->sh_size,
                                      section->sh_addr, "[plt]", .kind = PIECE_LABEL});
    format_of(image)->add_stubs(pieces, code, section, slots);
}

static bool is_plt(const char *name)
{
    return strcmp(name, ".plt") == 0 || strcmp(name, ".iplt") == 0 ||
           strncmp(name, ".plt.", 5) == 0;
}

void plt_pieces(piece_array *pieces, const struct image *image, const struct symbol_table *table)
{
    const struct plt_format *format = format_of(image);
    if (!format)
        return;
    struct slots slots = {0};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        if (header && header->sh_type == SHT_RELA && (header->sh_flags & SHF_ALLOC))
            read_relocations(&slots, image, section, header, format);
    }
    name_resolved_slots(&slots, table);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        if (header && is_plt(image_section_name(image, header)))
            add_section(pieces, image, header, &slots);
    }
    map_free(&slots.names);
    map_free(&slots.resolvers);
    map_free(&slots.chosen);
}
