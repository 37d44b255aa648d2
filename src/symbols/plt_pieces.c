/* Names x86-64 PLT stubs after the relocation of the slot that each jumps through. */
#include <string.h>

#include "base/map.h"
#include "symbols/elf_layout.h"

struct slots {
    struct map names;     /* from a slot to the name of its symbol */
    struct map resolvers; /* from a slot to the function that picks its value at start-up */
    struct map chosen;    /* from such a function to its best STT_GNU_IFUNC symbol */
};

static void read_relocations(struct slots *slots, const struct image *image, Elf_Scn *section,
                             const Elf64_Shdr *header)
{
    struct symbol_table table = image_symbols(image, elf_getscn(image->elf, header->sh_link));
    size_t count;
    const Elf64_Rela *relocations = image_table(section, sizeof *relocations, &count);
    /* Linkers put the relative ones first, and a large library has a great many. */
    while (count-- && ELF64_R_TYPE(relocations[count].r_info) != R_X86_64_RELATIVE) {
        const Elf64_Rela *relocation = &relocations[count];
        uint64_t type = ELF64_R_TYPE(relocation->r_info);
        uint64_t symbol = ELF64_R_SYM(relocation->r_info);
        if (relocation->r_offset == MAP_NO_KEY || (uint64_t)relocation->r_addend == MAP_NO_KEY)
            continue;
        if (type == R_X86_64_IRELATIVE) {
            *map_put(&slots->resolvers, relocation->r_offset) = (uint64_t)relocation->r_addend;
            map_put(&slots->chosen, (uint64_t)relocation->r_addend);
        } else if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT) &&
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

static void add_stubs(piece_array *pieces, const struct image *image, const Elf64_Shdr *section,
                      const struct slots *slots)
{
    const uint8_t *code = image_bytes(image, section->sh_addr, section->sh_size);
    if (!code || section->sh_size < 8)
        return;
    /* Short stubs are a jump and a two-byte nop; sh_entsize is often 0. */
    uint64_t size =
        memcmp(code, "\xff\x25", 2) == 0 && memcmp(code + 6, "\x66\x90", 2) == 0 ? 8 : 16;
    /* Underneath the stubs: the code that hands a first call to the loader. */
    array_push(pieces, (struct piece){section->sh_addr, section->sh_addr + section->sh_size,
                                      section->sh_addr, "[plt]", .kind = PIECE_LABEL});
    for (uint64_t offset = 0; offset + size <= section->sh_size; offset += size) {
        uint64_t start = section->sh_addr + offset;
        uint64_t slot = stub_slot(code + offset, size, start);
        if (!slot)
            continue;
        const uint64_t *name = map_get(&slots->names, slot);
        array_push(pieces, (struct piece){start, start + size, start,
                                          name ? (const char *)*name : NULL, .kind = PIECE_STUB});
    }
}

static bool is_plt(const char *name)
{
    return strcmp(name, ".plt") == 0 || strcmp(name, ".iplt") == 0 ||
           strncmp(name, ".plt.", 5) == 0;
}

void plt_pieces(piece_array *pieces, const struct image *image, const struct symbol_table *table)
{
    if (elf64_getehdr(image->elf)->e_machine != EM_X86_64)
        return;
    struct slots slots = {0};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        if (header && header->sh_type == SHT_RELA && (header->sh_flags & SHF_ALLOC))
            read_relocations(&slots, image, section, header);
    }
    name_resolved_slots(&slots, table);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        if (header && is_plt(image_section_name(image, header)))
            add_stubs(pieces, image, header, &slots);
    }
    map_free(&slots.names);
    map_free(&slots.resolvers);
    map_free(&slots.chosen);
}
