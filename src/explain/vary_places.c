#include "explain/vary_places.h"

#include <sys/param.h>

#include "base/sort.h"
#include "explain/listing.h"
#include "profile/ranking.h"
#include "x86/spin.h"

enum {
    /* A function's loop is its instructions that vary at least this fraction as much as any. */
    LOOP_FRACTION = 10,
    MOST_FROM_ALIGNMENT = 200,
};

uint64_t function_key(const struct profile_function *function)
{
    return hash_text(function->id);
}

void places_start(struct places *places, struct profile *first)
{
    *places = (struct places){.first = first, .runs = 1};
    for (size_t i = 0; i < first->functions.count; i++)
        *map_put(&places->first_functions, function_key(&first->functions.items[i])) = i + 1;
}

static uint32_t index_in_first(const struct places *places, uint64_t key)
{
    const uint64_t *number = map_get(&places->first_functions, key);
    return number ? (uint32_t)*number - 1 : PROFILE_NONE;
}

static struct suspect *suspect_for(struct places *places, const struct profile *run,
                                   const struct profile_function *function)
{
    uint64_t key = function_key(function);
    uint64_t *number = map_put(&places->suspect_numbers, key);
    if (!*number) {
        struct arena *arena = &places->first->arena;
        const struct profile_module *module = &run->modules.items[function->module];
        struct varying_function varying = {
            .id = arena_strdup(arena, function->id),
            .name = arena_strdup(arena, function->name),
            .module = arena_strdup(arena, profile_module_name(module)),
            .function = index_in_first(places, key),
        };
        array_push(&places->suspects,
                   (struct suspect){varying, key, .in_vdso = module->kind == MODULE_VDSO});
        *number = places->suspects.count;
    }
    return &places->suspects.items[*number - 1];
}

static uint64_t line_key(const struct suspect *suspect, const struct profile_module *module,
                         const struct profile_line *row)
{
    const char *file = module->source_files.items[row->file];
    return hash_bytes(file, strlen(file), suspect->key + row->line);
}

static void add_lines(struct places *places, const struct suspect *suspect,
                      const struct profile_module *module, const struct map *counts, uint64_t runs)
{
    struct arena *arena = &places->first->arena;
    for (struct map_entry *entry = NULL; (entry = map_next(counts, entry));) {
        const struct profile_line row = {0, (uint32_t)(entry->key >> 32), (uint32_t)entry->key};
        uint64_t key = line_key(suspect, module, &row);
        if (tally_add(&places->line_counts, key, entry->value, runs) < places->lines.count)
            continue;
        const char *text = profile_source_text(module, &row);
        struct varying_line line = {
            .function = (uint32_t)(suspect - places->suspects.items),
            .file = arena_strdup(arena, module->source_files.items[row.file]),
            .line = row.line,
            .text = text ? arena_strdup(arena, text) : NULL,
        };
        array_push(&places->lines, (struct suspect_line){line, key});
    }
}

static void add_instruction(struct places *places, struct suspect *suspect,
                            const struct listed_instruction *listed, uint64_t runs)
{
    struct suspect_instruction instruction = {
        .offset = listed->offset,
        .key = hash_bytes(&listed->offset, sizeof listed->offset, suspect->key),
        .length = listed->outline.length,
    };
    size_t known = places->instruction_counts.spreads.count;
    if (tally_add(&places->instruction_counts, instruction.key, listed->count, runs) < known)
        return;
    memcpy(instruction.code, listed->code, instruction.length);
    array_push(&suspect->instructions, instruction);
}

/* Notes that `runs` runs went through the suspect as this one did. */
static void add_listing(struct places *places, struct suspect *suspect,
                        const struct code_index *index, uint32_t number, uint64_t runs)
{
    const struct profile_function *function = &index->profile->functions.items[number];
    const struct profile_module *module = &index->profile->modules.items[function->module];
    bool may_spin = places->first->threads.count > 1;
    tally_add(&places->function_counts, suspect->key, function->instructions, runs);
    if (!may_spin && !module->lines.count)
        return;
    listing list = {0};
    struct map line_counts = {0};
    listing_fill(&list, index, number);
    array_each (listed, &list) {
        if (!listed->count)
            continue;
        const struct profile_line *row =
            profile_line_at(module, function->address + listed->offset);
        if (row)
            *map_put(&line_counts, profile_source_key(row)) += listed->count;
        if (may_spin && listed->code)
            add_instruction(places, suspect, listed, runs);
    }
    add_lines(places, suspect, module, &line_counts, runs);
    map_free(&line_counts);
    array_free(&list);
}

void places_add(struct places *places, const struct profile *run)
{
    const struct profile *first = places->first;
    struct code_index index = code_index_make(run, PROFILE_NONE);
    bool *reached = xcalloc(first->functions.count + 1, sizeof *reached);
    for (uint32_t i = 0; i < run->functions.count; i++) {
        const struct profile_function *function = &run->functions.items[i];
        uint32_t own = index_in_first(places, function_key(function));
        if (own != PROFILE_NONE)
            reached[own] = true;
        if (function->instructions ==
            (own == PROFILE_NONE ? 0 : first->functions.items[own].instructions))
            continue;
        struct suspect *suspect = suspect_for(places, run, function);
        suspect->listed_runs++;
        add_listing(places, suspect, &index, i, 1);
    }
    for (size_t i = 0; i < first->functions.count; i++)
        if (!reached[i] && first->functions.items[i].instructions)
            suspect_for(places, first, &first->functions.items[i])->listed_runs++;
    places->runs++;
    free(reached);
    code_index_free(&index);
}

static bool has_spin(const struct places *places, struct suspect *suspect)
{
    const struct tally *counts = &places->instruction_counts;
    uint64_t widest = 0;
    array_each (instruction, &suspect->instructions)
        widest = MAX(widest, tally_width(counts, instruction->key, places->runs));
    ARRAY(struct x86_code) loop = {0};
    array_sort(&suspect->instructions, offset);
    array_each (instruction, &suspect->instructions)
        if (tally_width(counts, instruction->key, places->runs) > widest / LOOP_FRACTION)
            array_push(&loop, (struct x86_code){instruction->code, instruction->length,
                                                instruction->offset});
    /* A loop that yields as it waits spends some of its instructions in there. */
    bool spins = loop.count && (x86_is_spin(loop.items, loop.count) ||
                                strstr(suspect->function.name, "sched_yield"));
    array_free(&loop);
    return spins;
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* The loader sorts by address, and string routines take care near the end of a page, so nearly
 * every program varies a little there. In a stripped libc those routines have no names. */
static bool may_be_alignment(const struct varying_function *function)
{
    const char *name = function->name;
    return function->max - function->min <= MOST_FROM_ALIGNMENT &&
           (starts_with(function->module, "ld-") || starts_with(name, "__str") ||
            starts_with(name, "__mem") || starts_with(name, "libc.so"));
}

void places_finish(struct places *places)
{
    struct code_index index = code_index_make(places->first, PROFILE_NONE);
    array_each (suspect, &places->suspects) {
        if (suspect->function.function != PROFILE_NONE)
            add_listing(places, suspect, &index, suspect->function.function,
                        places->runs - suspect->listed_runs);
        struct count_range spread =
            tally_spread(&places->function_counts, suspect->key, places->runs);
        suspect->function.min = spread.min;
        suspect->function.max = spread.max;
        suspect->may_be_alignment = may_be_alignment(&suspect->function);
        suspect->spins = has_spin(places, suspect);
    }
    array_each (line, &places->lines) {
        struct count_range spread = tally_spread(&places->line_counts, line->key, places->runs);
        line->line.min = spread.min;
        line->line.max = spread.max;
    }
    code_index_free(&index);
}

static void store_lines(const struct places *places, const uint32_t *positions)
{
    rank_array ranks = {0};
    for (uint32_t i = 0; i < places->lines.count; i++) {
        const struct varying_line *line = &places->lines.items[i].line;
        if (line->max > line->min)
            array_push(&ranks, (struct rank){~(line->max - line->min), i});
    }
    array_sort(&ranks, key);
    array_each (rank, &ranks) {
        struct varying_line line = places->lines.items[rank->index].line;
        line.function = positions[line.function];
        array_push(&places->first->variation.lines, line);
    }
    array_free(&ranks);
}

void places_store(struct places *places)
{
    struct variation *variation = &places->first->variation;
    uint32_t *positions = xcalloc(places->suspects.count + 1, sizeof *positions);
    rank_array ranks = {0};
    for (uint32_t i = 0; i < places->suspects.count; i++) {
        struct suspect *suspect = &places->suspects.items[i];
        uint64_t width = suspect->function.max - suspect->function.min;
        /* Alignment goes last. */
        array_push(
            &ranks,
            (struct rank){~(width + (suspect->may_be_alignment ? 0 : MOST_FROM_ALIGNMENT)), i});
        array_free(&suspect->instructions);
    }
    array_sort(&ranks, key);
    array_each (rank, &ranks) {
        positions[rank->index] = (uint32_t)variation->functions.count;
        array_push(&variation->functions, places->suspects.items[rank->index].function);
    }
    store_lines(places, positions);
    free(positions);
    array_free(&ranks);
    array_free(&places->suspects);
    array_free(&places->lines);
    map_free(&places->first_functions);
    map_free(&places->suspect_numbers);
    tally_free(&places->function_counts);
    tally_free(&places->line_counts);
    tally_free(&places->instruction_counts);
}
