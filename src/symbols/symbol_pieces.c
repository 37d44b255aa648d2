/* Functions from a symbol table. */
#include <string.h>
#include <sys/param.h>

#include "base/map.h"
#include "base/sort.h"
#include "symbols/elf_layout.h"
#include "symbols/stem.h"

struct candidate {
    uint64_t address;
    uint32_t symbol;
    uint32_t file; /* the STT_FILE symbol of a static function, else 0 */
};

typedef ARRAY(struct candidate) candidate_array;

static int alias_demerits(const char *name, const Elf64_Sym *symbol)
{
    enum {
        WEAK = 1,
        OLD_VERSION = 2,
        UNDERSCORE = 4,
        LOCAL = 64,
        RESOLVER = 128,
        LABEL = 256
    };
    const char *version = strchr(name, '@');
    unsigned type = ELF64_ST_TYPE(symbol->st_info);
    unsigned binding = ELF64_ST_BIND(symbol->st_info);
    return (type == STT_NOTYPE && !symbol->st_size ? LABEL : 0) +
           (type == STT_GNU_IFUNC ? RESOLVER : 0) + (binding == STB_LOCAL ? LOCAL : 0) +
           UNDERSCORE * (int)MIN(strspn(name, "_"), 15) +
           (version && version[1] != '@' ? OLD_VERSION : 0) + (binding == STB_WEAK ? WEAK : 0);
}

bool better_alias(const struct symbol_table *table, const Elf64_Sym *a, const Elf64_Sym *b)
{
    const char *a_name = symbol_name(table, a);
    const char *b_name = symbol_name(table, b);
    int a_demerits = alias_demerits(a_name, a);
    int b_demerits = alias_demerits(b_name, b);
    if (a_demerits != b_demerits)
        return a_demerits < b_demerits;
    size_t a_length = strcspn(a_name, "@");
    size_t b_length = strcspn(b_name, "@");
    return a_length != b_length ? a_length < b_length : strcmp(a_name, b_name) < 0;
}

/* The end of the executable section that a symbol lies in, or 0. */
static uint64_t code_section_end(const struct image *image, const Elf64_Sym *symbol)
{
    const Elf64_Shdr *section = elf64_getshdr(elf_getscn(image->elf, symbol->st_shndx));
    if (!section || !(section->sh_flags & SHF_EXECINSTR) ||
        symbol->st_value - section->sh_addr >= section->sh_size)
        return 0;
    return section->sh_addr + section->sh_size;
}

/* On arm64, $x and $d mark where code and data begin. */
static bool is_marker(const char *name)
{
    return name[0] == '$' && (name[1] == 'x' || name[1] == 'd') && (!name[2] || name[2] == '.');
}

static bool names_code(const struct image *image, const struct symbol_table *table,
                       const Elf64_Sym *symbol)
{
    unsigned type = ELF64_ST_TYPE(symbol->st_info);
    if (symbol->st_shndx == SHN_UNDEF || !symbol->st_name)
        return false;
    return type == STT_FUNC || type == STT_GNU_IFUNC ||
           (type == STT_NOTYPE && code_section_end(image, symbol) &&
            !is_marker(symbol_name(table, symbol)));
}

static void find_candidates(candidate_array *candidates, const struct image *image,
                            const struct symbol_table *table)
{
    uint32_t file = 0;
    array_reserve(candidates, table->count);
    for (uint32_t i = 0; i < table->count; i++) {
        const Elf64_Sym *symbol = &table->symbols[i];
        if (ELF64_ST_TYPE(symbol->st_info) == STT_FILE)
            file = *symbol_name(table, symbol) ? i : 0;
        if (!names_code(image, table, symbol))
            continue;
        /* Linkers make hidden functions local too, and list them under any file. */
        bool is_static = ELF64_ST_BIND(symbol->st_info) == STB_LOCAL &&
                         ELF64_ST_VISIBILITY(symbol->st_other) == STV_DEFAULT;
        array_push(candidates, (struct candidate){symbol->st_value, i, is_static ? file : 0});
    }
}

static const char *candidate_name(const struct symbol_table *table,
                                  const struct candidate *candidate)
{
    return symbol_name(table, &table->symbols[candidate->symbol]);
}

/* The length of "f" in "f.cold" or "f.cold.1", or 0 for any other name. */
static size_t hot_name_length(const char *name)
{
    const char *dot = strchr(name, '.');
    const char *suffix = dot ? strstr(dot, ".cold") : NULL;
    if (!suffix)
        return 0;
    const char *rest = suffix + strlen(".cold");
    return *rest == '\0' || *rest == '.' ? (size_t)(suffix - name) : 0;
}

/* Maps the address of each .cold part to its function's: the static one of that name in the
 * same file, or else the global one. */
static void find_cold_parts(struct map *entries, const candidate_array *candidates,
                            const struct symbol_table *table)
{
    struct map wanted = {0}; /* from a name and a file to an address */
    candidate_array cold = {0};
    array_each (candidate, candidates) {
        const char *name = candidate_name(table, candidate);
        size_t length = hot_name_length(name);
        if (length) {
            array_push(&cold, *candidate);
            map_put(&wanted, hash_bytes(name, length, candidate->file));
            map_put(&wanted, hash_bytes(name, length, 0));
        }
    }
    for (size_t i = 0; cold.count && i < candidates->count; i++) {
        const struct candidate *candidate = &candidates->items[i];
        const char *name = candidate_name(table, candidate);
        uint64_t *address = map_get(&wanted, hash_bytes(name, strcspn(name, "@"), candidate->file));
        if (address)
            *address = candidate->address;
    }
    array_each (part, &cold) {
        const char *name = candidate_name(table, part);
        size_t length = hot_name_length(name);
        uint64_t entry = *map_put(&wanted, hash_bytes(name, length, part->file));
        entry = entry ? entry : *map_put(&wanted, hash_bytes(name, length, 0));
        if (entry && part->address != MAP_NO_KEY)
            *map_put(entries, part->address) = entry;
    }
    array_free(&cold);
    map_free(&wanted);
}

static uint64_t stem_key(const char *name)
{
    return hash_bytes(name, symbol_stem_length(name), 0);
}

/* A clone of a global function is static, and is no namesake of it. */
static void find_namesakes(struct piece *pieces, const candidate_array *named)
{
    const uint64_t global = 1ULL << 32;
    const uint64_t several_files = 1ULL << 33;
    struct map holders = {0}; /* from a stem to those two bits and the first file that has it */
    for (size_t i = 0; i < named->count; i++) {
        uint32_t file = named->items[i].file;
        if (!file)
            continue;
        uint64_t *holder = map_put(&holders, stem_key(pieces[i].name));
        *holder |= !*holder ? file : (uint32_t)*holder != file ? several_files : 0;
    }
    for (size_t i = 0; holders.count && i < named->count; i++) {
        uint64_t *holder = pieces[i].file ? NULL : map_get(&holders, stem_key(pieces[i].name));
        if (holder)
            *holder |= global;
    }
    for (struct piece *piece = pieces; piece < pieces + named->count; piece++) {
        uint64_t holder = piece->file ? *map_put(&holders, stem_key(piece->name)) : 0;
        piece->has_namesake =
            (holder & several_files) ||
            ((holder & global) && symbol_original_length(piece->name) == strlen(piece->name));
    }
    map_free(&holders);
}

void symbol_pieces(piece_array *pieces, const struct image *image, const struct symbol_table *table)
{
    candidate_array candidates = {0};
    struct map cold_entries = {0};
    find_candidates(&candidates, image, table);
    find_cold_parts(&cold_entries, &candidates, table);
    array_sort(&candidates, address);
    array_reserve(pieces, candidates.count);

    uint64_t covered = 0;
    size_t kept = 0; /* the candidates that name a piece, moved to the front */
    for (size_t next = 0; next < candidates.count;) {
        const struct candidate *best = &candidates.items[next];
        uint64_t start = best->address;
        uint64_t size = 0;
        for (; next < candidates.count && candidates.items[next].address == start; next++) {
            const struct candidate *alias = &candidates.items[next];
            size = MAX(size, table->symbols[alias->symbol].st_size);
            if (alias != best &&
                better_alias(table, &table->symbols[alias->symbol], &table->symbols[best->symbol]))
                best = alias;
        }
        const Elf64_Sym *symbol = &table->symbols[best->symbol];
        uint64_t end = start + size;
        if (!size) {
            /* A label inside a function is only a label; elsewhere it runs to the next symbol. */
            end = start < covered ? 0 : code_section_end(image, symbol);
            end = next < candidates.count ? MIN(end, candidates.items[next].address) : end;
        }
        if (end <= start)
            continue;
        covered = MAX(covered, end);
        const uint64_t *entry = map_get(&cold_entries, start);
        const char *file = best->file ? symbol_name(table, &table->symbols[best->file]) : NULL;
        array_push(pieces, (struct piece){start, end, entry ? *entry : start,
                                          symbol_name(table, symbol), file, PIECE_SYMBOL, false});
        candidates.items[kept++] = *best;
    }
    candidates.count = kept;
    find_namesakes(pieces->items + pieces->count - kept, &candidates);
    map_free(&cold_entries);
    array_free(&candidates);
}
