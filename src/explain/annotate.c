#include "explain/annotate.h"

#include "arm64/describe.h"
#include "base/map.h"
#include "base/nearest.h"
#include "base/sort.h"
#include "explain/listing.h"
#include "profile/ranking.h"
#include "symbols/stem.h"

static const char *code_text(struct arena *arena, const struct profile *profile,
                             struct x86_code code)
{
    if (profile_is_arm64(profile) && code.size == ARM64_SIZE)
        return arena_strdup(arena, arm64_describe(arm64_word(code.bytes), code.address).text);
    return arena_strdup(arena, x86_disassemble(code).text);
}

static const char *instruction_text(struct arena *arena, const struct profile *profile,
                                    const struct listed_instruction *instruction, uint64_t address,
                                    const struct map *entries)
{
    if (!instruction->code)
        return "(code that was not kept)";
    const char *text = code_text(
        arena, profile, (struct x86_code){instruction->code, instruction->outline.length, address});
    uint64_t target = instruction->outline.target;
    const uint64_t *callee =
        instruction->outline.has_target && target != MAP_NO_KEY ? map_get(entries, target) : NULL;
    if (!callee)
        return text;
    return arena_printf(arena, "%s <%s>", text, profile->functions.items[*callee].name);
}

/* Fills in the lines in order, and maps each one's key to its index. */
static void gather_lines(struct annotation *annotation, const listing *list, struct map *numbers)
{
    const struct profile_module *module = annotation->module;
    ARRAY(struct rank) rows = {0};
    array_each (instruction, list) {
        const struct profile_line *row =
            profile_line_at(module, annotation->function->address + instruction->offset);
        if (row)
            array_push(&rows, (struct rank){profile_source_key(row),
                                            (uint32_t)(row - module->lines.items)});
    }
    array_sort(&rows, key);
    array_each (rank, &rows) {
        if (map_get(numbers, rank->key))
            continue;
        const struct profile_line *row = &module->lines.items[rank->index];
        *map_put(numbers, rank->key) = annotation->lines.count;
        array_push(&annotation->lines,
                   (struct annotated_line){module->source_files.items[row->file], row->line,
                                           profile_source_text(module, row), 0});
    }
    array_free(&rows);
}

void annotate(struct annotation *annotation, const struct profile *profile, uint32_t function)
{
    const struct profile_function *stored = &profile->functions.items[function];
    *annotation =
        (struct annotation){.function = stored, .module = &profile->modules.items[stored->module]};
    struct code_index index = code_index_make(profile, function);
    listing list = {0};
    listing_fill(&list, &index, function);
    struct map numbers = {0};
    gather_lines(annotation, &list, &numbers);
    struct map entries = {0};
    array_each (other, &profile->functions)
        if (other->module == stored->module && other->address != MAP_NO_KEY)
            *map_put(&entries, other->address) = (uint64_t)(other - profile->functions.items);

    array_each (listed, &list) {
        uint64_t address = stored->address + listed->offset;
        const struct profile_line *row = profile_line_at(annotation->module, address);
        uint32_t line = row ? (uint32_t)*map_put(&numbers, profile_source_key(row)) : PROFILE_NONE;
        if (line < annotation->lines.count)
            annotation->lines.items[line].instructions += listed->count;
        const char *text = instruction_text(&annotation->arena, profile, listed, address, &entries);
        array_push(&annotation->instructions,
                   (struct annotated_instruction){address, text, listed->count,
                                                  listed->ending == ENDS_CONDITIONAL, listed->taken,
                                                  listed->rep_iterations, line});
    }
    map_free(&entries);
    map_free(&numbers);
    array_free(&list);
    code_index_free(&index);
}

void annotation_free(struct annotation *annotation)
{
    array_free(&annotation->instructions);
    array_free(&annotation->lines);
    arena_free(&annotation->arena);
}

bool annotate_find(index_array *functions, const struct profile *profile, const char *name,
                   struct error *error)
{
    if (!profile_has_code(profile))
        return fail(error,
                    "a profile from tare %s holds no code to annotate; make one with "
                    "tare count",
                    profile->kind);
    struct nearest nearest = {.typed = name};
    rank_array ranks = rank_functions(profile, 0);
    array_each (rank, &ranks)
        if (function_answers_to(&profile->functions.items[rank->index], name))
            array_push(functions, rank->index);
    for (size_t i = 0; !functions->count && i < ranks.count; i++)
        nearest_offer(&nearest, profile->functions.items[ranks.items[i].index].name);
    array_free(&ranks);
    if (nearest.best)
        return fail(error, "no function named '%s' ran; did you mean '%s'?", name, nearest.best);
    return functions->count ||
           fail(error,
                "no function named '%s' ran; if it was inlined, annotate its caller "
                "(tare report --top 0 lists them all)",
                name);
}
