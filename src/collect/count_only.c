#include "collect/count_only.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/nearest.h"
#include "symbols/demangle.h"
#include "symbols/stem.h"

enum {
    MOST_SUGGESTIONS = 3
};

/* Frees the name. */
static bool spelt(char *name, const char *only)
{
    size_t length = strlen(only);
    bool same = name && strncmp(name, only, length) == 0 &&
                (!name[length] || strcmp(name + length, "[abi:cxx11]") == 0);
    free(name);
    return same;
}

static bool symbol_matches(const char *versioned, const char *only)
{
    char *symbol = xstrdup(versioned);
    symbol[strcspn(symbol, "@")] = '\0';
    bool matches = strcmp(symbol, only) == 0 || spelt(demangle(symbol), only);
    size_t stem = symbol_stem_length(symbol);
    if (!matches && symbol[stem]) {
        symbol[stem] = '\0';
        matches = strcmp(symbol, only) == 0 || spelt(demangle(symbol), only);
    }
    matches = matches || spelt(demangle_without_parameters(symbol), only);
    free(symbol);
    return matches;
}

static bool piece_matches(const struct piece *piece, const char *module_name, const char *only)
{
    if (piece->kind == PIECE_SYMBOL && piece->name)
        return symbol_matches(piece->name, only);
    return piece->kind == PIECE_UNNAMED && strstr(only, "+0x") &&
           spelt(xasprintf("%s+0x%" PRIx64, module_name, piece->entry), only);
}

void count_choose(struct count_module *module, const struct profile_module *stored,
                  const char *only)
{
    if (module->boundaries_fixed)
        return;
    module->boundaries_fixed = true;
    if (!only)
        return;
    const char *module_name = profile_module_name(stored);
    array_each (piece, &module->layout.pieces)
        if (piece->start == piece->entry && piece_matches(piece, module_name, only))
            map_put(&module->chosen, piece->entry);
}

static const Elf64_Phdr *code_segment_from(const struct image *image, uint64_t file_offset)
{
    const Elf64_Phdr *other = NULL;
    for (size_t i = 0; image && i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (segment->p_type != PT_LOAD || segment->p_offset + segment->p_filesz <= file_offset)
            continue;
        if (segment->p_flags & PF_X)
            return segment;
        other = other ? other : segment;
    }
    return other;
}

function_start_array count_function_starts(const struct count_module *module, uint64_t start,
                                           uint64_t file_offset)
{
    function_start_array rows = {0};
    const Elf64_Phdr *segment = code_segment_from(module->image, file_offset);
    if (!segment || segment->p_vaddr == UINT64_MAX) {
        array_push(&rows, (struct function_start){.address = start, .entry = start});
        return rows;
    }
    uint64_t bias = start - file_offset + segment->p_offset - segment->p_vaddr;
    size_t hint = 0;
    for (uint64_t address = segment->p_vaddr; address != UINT64_MAX;) {
        struct piece piece = layout_find_next(&module->layout, address, &hint);
        uint64_t entry = piece.kind == PIECE_GAP ? address : piece.entry;
        bool chosen = piece.kind != PIECE_GAP && map_get(&module->chosen, entry);
        if (rows.count && address + bias <= array_last(&rows)->address)
            break;
        array_push(&rows, (struct function_start){address + bias, entry + bias, chosen, 0});
        address = piece.end;
    }
    if (rows.count)
        rows.items[0].address = MIN(rows.items[0].address, start);
    return rows;
}

struct suggestions {
    struct {
        char *name;
        size_t distance;
    } best[MOST_SUGGESTIONS];
    size_t count;
};

/* Takes over the name. */
static void suggest(struct suggestions *list, char *name, const char *only)
{
    struct nearest nearest = {.typed = only};
    nearest_offer(&nearest, name);
    bool close = nearest.best || strstr(name, only);
    size_t distance = nearest.best ? nearest.distance : strlen(name) - strlen(only);
    size_t place = 0;
    for (size_t i = 0; i < list->count; i++) {
        close &= strcmp(list->best[i].name, name) != 0;
        place += list->best[i].distance <= distance;
    }
    if (!close || place == MOST_SUGGESTIONS) {
        free(name);
        return;
    }
    if (list->count == MOST_SUGGESTIONS)
        free(list->best[--list->count].name);
    memmove(&list->best[place + 1], &list->best[place],
            (list->count++ - place) * sizeof *list->best);
    list->best[place].name = name;
    list->best[place].distance = distance;
}

static void suggest_from(struct suggestions *list, const struct layout *layout, const char *only)
{
    array_each (piece, &layout->pieces) {
        if (piece->kind != PIECE_SYMBOL || !piece->name || piece->start != piece->entry)
            continue;
        char *stem = xasprintf("%.*s", (int)symbol_stem_length(piece->name), piece->name);
        char *readable = demangle_without_parameters(stem);
        if (readable)
            free(stem);
        suggest(list, readable ? readable : stem, only);
    }
}

static void warn_unknown(struct profile *profile, const struct count_module *modules,
                         const char *only)
{
    struct suggestions list = {0};
    for (size_t i = 0; i < profile->modules.count; i++)
        suggest_from(&list, &modules[i].layout, only);
    const char *nearest = "";
    for (size_t i = 0; i < list.count; i++) {
        nearest = arena_printf(&profile->arena, "%s%s%s", nearest,
                               i ? ", " : "; the nearest names: ", list.best[i].name);
        free(list.best[i].name);
    }
    profile_warn(profile,
                 "nothing was counted: no function is named %s (it may be inlined or stripped; "
                 "a count without --only lists those that ran)%s",
                 only, nearest);
}

void count_explain_only(struct profile *profile, struct count_module *modules)
{
    const char *only = profile_fact(profile, "only");
    if (!only)
        return;
    array_each (stored, &profile->modules)
        if (stored->runs.count)
            return;
    for (size_t i = 0; i < profile->modules.count; i++) {
        count_choose(&modules[i], &profile->modules.items[i], only);
        if (modules[i].chosen.count) {
            profile_warn(profile,
                         "nothing was counted: %s is in %s but never ran; if its callers have "
                         "inlined it, name one of them or mark it noinline",
                         only, profile_module_name(&profile->modules.items[i]));
            return;
        }
    }
    warn_unknown(profile, modules, only);
}
