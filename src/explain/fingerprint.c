/* Tells whether two functions have the same code, or much the same. */
#include "explain/build.h"

/* Far quicker than decoding, and enough for code that has not even moved. */
uint64_t function_bytes_hash(const struct build *build, uint32_t function)
{
    const struct profile_function *stored = &build->profile->functions.items[function];
    const struct profile_module *module = &build->profile->modules.items[stored->module];
    slice_array parts = slices_of(&build->index.parts, function);
    uint64_t hash = 0;
    array_each (slice, &parts) {
        for (uint32_t i = 0; i < slice->count; i++) {
            const struct profile_part *part = &module->parts.items[slice->first + i];
            hash = hash_bytes(module->code.items + part->code, part->size, hash);
        }
    }
    return hash;
}

uint64_t function_code_hash(struct build *build, uint32_t function)
{
    if (!build->code_hashes[function]) {
        listing_fill(&build->list, &build->index, function);
        listing_normalise(&build->list, build->profile->functions.items[function].address);
        uint64_t hash = 1;
        array_each (instruction, &build->list)
            hash = hash_bytes(&instruction->target, sizeof instruction->target,
                              hash ^ instruction->outline.hash);
        build->code_hashes[function] = hash;
    }
    return build->code_hashes[function];
}

uint64_t unit_code_hash(struct build *build, const struct unit *unit)
{
    uint64_t sum = 0;
    each_clone (clone, build, unit)
        sum += function_code_hash(build, clone);
    return sum;
}

static void count_in(struct sketch *sketch, uint64_t bucket)
{
    if (sketch->buckets[bucket] < INT16_MAX) {
        sketch->buckets[bucket]++;
        sketch->total++;
    }
}

/* Mnemonics outlast a new choice of registers; whole instructions tell functions apart. */
struct sketch unit_sketch(struct build *build, const struct unit *unit)
{
    enum {
        MNEMONIC_BUCKETS = 37
    };
    struct sketch sketch = {0};
    each_clone (clone, build, unit) {
        listing_fill(&build->list, &build->index, clone);
        array_each (instruction, &build->list) {
            if (instruction->outline.is_padding)
                continue;
            count_in(&sketch, instruction->outline.mnemonic % MNEMONIC_BUCKETS);
            count_in(&sketch, MNEMONIC_BUCKETS +
                                  instruction->outline.hash % (SKETCH_BUCKETS - MNEMONIC_BUCKETS));
        }
    }
    return sketch;
}

uint32_t clone_with_code_of(struct build *builds, uint32_t old_function, const struct unit *new)
{
    uint64_t bytes = function_bytes_hash(&builds[OLD], old_function);
    each_clone (clone, &builds[NEW], new)
        if (bytes && function_bytes_hash(&builds[NEW], clone) == bytes)
            return clone;
    each_clone (clone, &builds[NEW], new)
        if (function_code_hash(&builds[NEW], clone) ==
            function_code_hash(&builds[OLD], old_function))
            return clone;
    return PROFILE_NONE;
}

/* A clone that did not run is not in the profile, so it counts for neither verdict. */
enum code_verdict compare_code(struct build *builds, const struct unit *old, const struct unit *new)
{
    size_t clones[SIDES] = {0};
    size_t same = 0;
    each_clone (clone, &builds[NEW], new)
        clones[NEW]++;
    each_clone (clone, &builds[OLD], old) {
        clones[OLD]++;
        same += clone_with_code_of(builds, clone, new) != PROFILE_NONE;
    }
    if (same == clones[OLD] || same == clones[NEW])
        return CODE_SAME;
    /* Without parts, only the code that ran is known. */
    bool whole = slices_of(&builds[OLD].index.parts, old->function).count &&
                 slices_of(&builds[NEW].index.parts, new->function).count;
    return whole ? CODE_DIFFERENT : CODE_UNKNOWN;
}
