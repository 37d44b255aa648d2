/* Shares a module's runs out among its functions. */
#include "base/sort.h"
#include "collect/count_module.h"
#include "symbols/perf_map.h"

struct finder {
    struct profile *profile;
    uint32_t index;
    struct profile_module *stored;
    struct count_module *module;
    struct namer *namer;
    struct piece piece;        /* of the run in hand */
    size_t hint;               /* for finding the next piece */
    struct map functions;      /* from a piece's key to a function's index plus 1 */
    struct map perf_map_slots; /* from a process id to an index plus 1 in perf_maps */
    ARRAY(struct layout) perf_maps;
};

static const struct layout *perf_map_for(struct finder *finder, uint64_t pid)
{
    uint64_t *slot = map_put(&finder->perf_map_slots, pid);
    if (!*slot) {
        array_push(&finder->perf_maps, (struct layout){0});
        perf_map_layout(array_last(&finder->perf_maps), (int)pid);
        *slot = finder->perf_maps.count;
    }
    return &finder->perf_maps.items[*slot - 1];
}

/* Moves on to the piece that a run starts in. Returns false if that is certainly the same one. */
static bool seek_piece(struct finder *finder, const struct profile_run *run)
{
    if (finder->stored->kind == MODULE_GENERATED)
        finder->piece = layout_find(
            perf_map_for(finder, *map_put(&finder->module->code_pids, run->code)), run->address);
    else if (run->address < finder->piece.start || run->address >= finder->piece.end)
        finder->piece = layout_find_next(&finder->module->layout, run->address, &finder->hint);
    else
        return false;
    return true;
}

static const uint8_t *run_code(const struct finder *finder, const struct profile_run *run)
{
    if (run->code != PROFILE_NONE)
        return finder->stored->code.items + run->code;
    const struct image *image = finder->module->image;
    return image ? image_bytes(image, run->address, run->size) : NULL;
}

/* Where neither symbols nor an unwind table say, a function starts at each direct call's target. */
static void divide_gaps(struct finder *finder)
{
    struct layout *layout = &finder->module->layout;
    struct map gap_ends = {0}; /* from the address of each run that is in a gap */
    array_each (run, &finder->stored->runs) {
        seek_piece(finder, run);
        if (finder->piece.kind == PIECE_GAP)
            *map_put(&gap_ends, run->address) = finder->piece.end;
    }
    piece_array pieces = {0};
    for (size_t i = 0; gap_ends.count && i < finder->stored->runs.count; i++) {
        const struct profile_run *run = &finder->stored->runs.items[i];
        if (run->ending != ENDS_CALL || run->target_module != finder->index)
            continue;
        const uint64_t *end = map_get(&gap_ends, run->target);
        if (end)
            array_push(&pieces, (struct piece){run->target, *end, run->target, .kind = PIECE_GAP});
    }
    array_sort(&pieces, start);
    layout_fill_gaps(layout, &pieces);
    finder->piece = (struct piece){0};
    array_free(&pieces);
    map_free(&gap_ends);
}

static void split_at_boundaries(struct finder *finder)
{
    run_array *runs = &finder->stored->runs;
    size_t unsplit = runs->count;
    for (size_t i = 0; i < runs->count; i++) {
        struct profile_run *run = &runs->items[i];
        seek_piece(finder, run);
        if (run->size <= finder->piece.end - run->address)
            continue;
        const uint8_t *code = run_code(finder, run);
        struct profile_run rest;
        if (!code || !count_split_run(run, code, finder->piece.end, &rest))
            continue;
        if (finder->stored->kind == MODULE_GENERATED) {
            uint64_t pid = *map_put(&finder->module->code_pids, run->code);
            *map_put(&finder->module->code_pids, rest.code) = pid;
        }
        array_push(runs, rest);
    }
    if (runs->count > unsplit)
        count_merge_runs(runs);
}

/* Without an image, all that has no name is one function; and so is all that has the same name. */
static uint64_t piece_key(const struct finder *finder)
{
    if (finder->module->image)
        return finder->piece.entry;
    return finder->piece.name ? hash_text(finder->piece.name) : 0;
}

static void add_function(struct finder *finder, uint64_t first_address)
{
    struct piece piece = finder->piece;
    if (piece.entry != piece.start && finder->module->image)
        piece = layout_find(&finder->module->layout, piece.entry);
    struct profile_function function = {
        .module = finder->index,
        .address = finder->piece.kind == PIECE_GAP ? first_address : finder->piece.entry,
    };
    if (piece.kind == PIECE_GAP && !finder->module->image) {
        function.flags = FUNCTION_UNNAMED | FUNCTION_CALLS_UNKNOWN;
        piece.kind = PIECE_LABEL;
        piece.name = finder->stored->kind == MODULE_GENERATED
                         ? "[generated code]"
                         : arena_printf(&finder->profile->arena, "[%s]",
                                        profile_module_name(finder->stored));
    }
    namer_name(finder->namer, &function, &piece);
    array_push(&finder->profile->functions, function);
}

static uint32_t function_of_piece(struct finder *finder, uint64_t address)
{
    uint64_t *number = map_put(&finder->functions, piece_key(finder));
    if (!*number) {
        add_function(finder, address);
        *number = finder->profile->functions.count;
    }
    return (uint32_t)*number - 1;
}

static void attribute_runs(struct finder *finder)
{
    uint32_t index = 0;
    finder->piece = (struct piece){0};
    array_each (run, &finder->stored->runs) {
        if (seek_piece(finder, run))
            index = function_of_piece(finder, run->address);
        struct profile_function *function = &finder->profile->functions.items[index];
        run->function = index;
        function->instructions += run->count * run->instructions;
        function->rep_iterations += run->rep_iterations;
        uint64_t entry = finder->piece.kind == PIECE_GAP ? function->address : finder->piece.entry;
        if (run->address == entry && !(function->flags & FUNCTION_CALLS_UNKNOWN)) {
            function->calls += run->count;
            *map_put(&finder->module->entries, entry) = index;
        }
    }
}

static void attribute_site(struct finder *finder, struct count_site *site)
{
    const struct layout *layout = finder->stored->kind == MODULE_GENERATED
                                      ? perf_map_for(finder, (uint64_t)site->pid)
                                      : &finder->module->layout;
    finder->piece = layout_find(layout, site->address);
    if (site->used || map_get(&finder->functions, piece_key(finder)))
        site->function = function_of_piece(finder, site->address);
}

static uint32_t store_code(struct finder *finder, uint64_t address, uint64_t size)
{
    byte_array *code = &finder->stored->code;
    const uint8_t *bytes = image_bytes(finder->module->image, address, size);
    if (!bytes || code->count + size >= PROFILE_NONE)
        return PROFILE_NONE;
    bytes_append(code, bytes, size);
    return (uint32_t)(code->count - size);
}

static void store_parts(struct finder *finder)
{
    struct profile_module *stored = finder->stored;
    size_t total = 0;
    array_each (piece, &finder->module->layout.pieces) {
        const uint64_t *number = map_get(&finder->functions, piece->entry);
        uint64_t size = piece->end - piece->start;
        if (!number || piece->kind == PIECE_GAP ||
            !image_bytes(finder->module->image, piece->start, size) ||
            stored->code.count + total + size >= PROFILE_NONE)
            continue;
        array_push(&stored->parts,
                   (struct profile_part){piece->start, (uint32_t)size, 0, (uint32_t)*number - 1});
        total += size;
    }
    array_reserve(&stored->code, total);
    array_each (part, &stored->parts)
        part->code = store_code(finder, part->address, part->size);
}

/* Points each run at its bytes: within its function's, or else at a copy of its own. */
static void place_runs(struct finder *finder)
{
    struct profile_module *stored = finder->stored;
    size_t next = 0;
    array_each (run, &stored->runs) {
        while (next < stored->parts.count && stored->parts.items[next].address <= run->address)
            next++;
        if (run->code != PROFILE_NONE)
            continue;
        const struct profile_part *part = next ? &stored->parts.items[next - 1] : NULL;
        if (part && run->address + run->size <= part->address + part->size)
            run->code = part->code + (uint32_t)(run->address - part->address);
        else
            run->code = store_code(finder, run->address, run->size);
    }
}

void count_find_functions(struct profile *profile, uint32_t index, struct count_module *module,
                          struct namer *namer, site_array *sites)
{
    struct finder finder = {profile, index, &profile->modules.items[index], module, .namer = namer};
    namer_enter_module(namer, finder.stored);
    count_merge_runs(&finder.stored->runs);
    if (module->image && !module->boundaries_fixed)
        divide_gaps(&finder);
    split_at_boundaries(&finder);
    attribute_runs(&finder);
    array_each (site, sites)
        if (site->module == index)
            attribute_site(&finder, site);
    if (module->image) {
        store_parts(&finder);
        place_runs(&finder);
    }
    array_each (layout, &finder.perf_maps)
        layout_free(layout);
    array_free(&finder.perf_maps);
    map_free(&finder.perf_map_slots);
    map_free(&finder.functions);
}
