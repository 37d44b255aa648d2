#include "explain/listing.h"

#include "arm64/describe.h"
#include "base/map.h"
#include "base/sort.h"

bool profile_is_arm64(const struct profile *profile)
{
    const char *architecture = profile_fact(profile, "architecture");
    return architecture && strcmp(architecture, "aarch64") == 0;
}

bool profile_has_code(const struct profile *profile)
{
    array_each (module, &profile->modules)
        if (module->runs.count)
            return true;
    return false;
}

static void extend_slices(slice_array *slices, uint32_t function, size_t position)
{
    struct code_slice *last = slices->count ? array_last(slices) : NULL;
    if (last && last->function == function && last->first + last->count == position)
        last->count++;
    else
        array_push(slices, (struct code_slice){function, (uint32_t)position, 1});
}

struct code_index code_index_make(const struct profile *profile, uint32_t only)
{
    struct code_index index = {.profile = profile};
    array_each (module, &profile->modules) {
        if (only != PROFILE_NONE &&
            module != &profile->modules.items[profile->functions.items[only].module])
            continue;
        for (size_t i = 0; i < module->runs.count; i++)
            if (only == PROFILE_NONE || module->runs.items[i].function == only)
                extend_slices(&index.runs, module->runs.items[i].function, i);
        for (size_t i = 0; i < module->parts.count; i++)
            if (only == PROFILE_NONE || module->parts.items[i].function == only)
                extend_slices(&index.parts, module->parts.items[i].function, i);
    }
    array_sort(&index.runs, function);
    array_sort(&index.parts, function);
    return index;
}

void code_index_free(struct code_index *index)
{
    array_free(&index->runs);
    array_free(&index->parts);
}

slice_array slices_of(const slice_array *all, uint32_t function)
{
    return array_with_key(all, function, function);
}

struct lister {
    listing *list;
    const struct profile_module *module;
    uint64_t entry;
    size_t sorted; /* how many instructions come from parts */
    bool arm64;
    uint32_t page_registers;
};

static struct x86_outline outline_of(struct lister *lister, struct x86_code code)
{
    if (!lister->arm64)
        return x86_outline(code, lister->module->fixed_start, lister->module->fixed_end);
    if (code.size < ARM64_SIZE)
        return (struct x86_outline){.hash = code.bytes[0], .length = 1};
    uint32_t word = arm64_word(code.bytes);
    struct arm64_instruction instruction = arm64_decode(word);
    word = arm64_without_addresses(word, &lister->page_registers);
    return (struct x86_outline){.hash = hash_bytes(&word, sizeof word, 0),
                                .target = code.address + (uint64_t)instruction.distance,
                                .mnemonic = (uint16_t)arm64_bits(word, 31, 22),
                                .length = ARM64_SIZE,
                                .has_target = instruction.distance_bits,
                                .is_call = instruction.ending == ENDS_CALL,
                                .is_padding = word == ARM64_NOP};
}

static struct listed_instruction *append(struct lister *lister, uint64_t address, uint32_t code,
                                         uint32_t size)
{
    const struct profile_module *module = lister->module;
    struct x86_code bytes = {module->code.items + code, size, address};
    array_push(lister->list, (struct listed_instruction){
                                 .offset = address - lister->entry,
                                 .code = bytes.bytes,
                                 .outline = outline_of(lister, bytes),
                             });
    return array_last(lister->list);
}

static void add_part(struct lister *lister, const struct profile_part *part)
{
    for (uint32_t at = 0; at < part->size;)
        at += append(lister, part->address + at, part->code + at, part->size - at)->outline.length;
}

/* A run's instruction is new if no part holds it, if it was rewritten, or if it starts in the
 * middle of another. `*next` is where the one after it is likely to be. */
static struct listed_instruction *
find_or_append(struct lister *lister, const struct profile_run *run, uint32_t at, size_t *next)
{
    struct listed_instruction *items = lister->list->items;
    const uint8_t *code = lister->module->code.items + run->code + at;
    if (*next >= lister->sorted || items[*next].code != code)
        *next = count_up_to(items, lister->sorted, sizeof *items, 0,
                            run->address + at - lister->entry) -
                1;
    if (*next < lister->sorted && items[*next].code == code)
        return &items[(*next)++];
    return append(lister, run->address + at, run->code + at, run->size - at);
}

static void add_run(struct lister *lister, const struct profile_run *run)
{
    uint32_t left = run->instructions;
    size_t next = SIZE_MAX;
    for (uint32_t at = 0; run->code != PROFILE_NONE && at < run->size && left; left--) {
        struct listed_instruction *instruction = find_or_append(lister, run, at, &next);
        instruction->count += run->count;
        at += instruction->outline.length;
        if (left == 1) {
            instruction->taken += run->taken;
            instruction->rep_iterations += run->rep_iterations;
            instruction->ending = run->ending;
        }
    }
    if (left)
        array_push(lister->list, (struct listed_instruction){.offset = run->address - lister->entry,
                                                             .count = run->count * left});
}

static bool same_instruction(const struct listed_instruction *a, const struct listed_instruction *b)
{
    return a->offset == b->offset && a->outline.length == b->outline.length &&
           (!a->code || memcmp(a->code, b->code, a->outline.length) == 0);
}

/* Runs overlap, so those outside parts list an instruction more than once. */
static void merge_repeats(listing *list)
{
    array_sort(list, offset);
    size_t kept = 0;
    array_each (instruction, list) {
        struct listed_instruction *last = kept ? &list->items[kept - 1] : NULL;
        if (last && same_instruction(last, instruction)) {
            last->count += instruction->count;
            last->taken += instruction->taken;
            last->rep_iterations += instruction->rep_iterations;
            last->ending = last->ending ? last->ending : instruction->ending;
        } else {
            list->items[kept++] = *instruction;
        }
    }
    list->count = kept;
}

void listing_fill(listing *list, const struct code_index *index, uint32_t function)
{
    const struct profile_function *stored = &index->profile->functions.items[function];
    const struct profile_module *module = &index->profile->modules.items[stored->module];
    struct lister lister = {list, module, stored->address,
                            .arm64 = profile_is_arm64(index->profile)};
    slice_array parts = slices_of(&index->parts, function);
    slice_array runs = slices_of(&index->runs, function);
    list->count = 0;
    array_reserve(list, 1);
    array_each (slice, &parts)
        for (uint32_t i = 0; i < slice->count; i++)
            add_part(&lister, &module->parts.items[slice->first + i]);
    array_sort(list, offset);
    lister.sorted = list->count;
    array_each (slice, &runs)
        for (uint32_t i = 0; i < slice->count; i++)
            add_run(&lister, &module->runs.items[slice->first + i]);
    if (list->count > lister.sorted)
        merge_repeats(list);
}

static uint32_t target_index(const listing *list, const struct listed_instruction *instruction,
                             uint64_t entry)
{
    if (!instruction->outline.has_target || instruction->outline.is_call)
        return PROFILE_NONE;
    uint64_t offset = instruction->outline.target - entry;
    size_t count = array_count_up_to(list, offset, offset);
    return count && list->items[count - 1].offset == offset ? (uint32_t)count - 1 : PROFILE_NONE;
}

uint64_t listing_normalise(listing *list, uint64_t entry)
{
    uint32_t *new_index = xcalloc(list->count + 1, sizeof *new_index);
    for (size_t i = 0; i < list->count; i++) {
        list->items[i].target = target_index(list, &list->items[i], entry);
        new_index[i + 1] = new_index[i] + !list->items[i].outline.is_padding;
    }
    uint64_t padding = 0;
    uint32_t kept = new_index[list->count];
    for (size_t i = 0; i < list->count; i++) {
        struct listed_instruction instruction = list->items[i];
        if (instruction.target != PROFILE_NONE)
            instruction.target =
                new_index[instruction.target] < kept ? new_index[instruction.target] : PROFILE_NONE;
        if (instruction.outline.is_padding)
            padding += instruction.count;
        else
            list->items[new_index[i]] = instruction;
    }
    list->count = kept;
    free(new_index);
    return padding;
}
