/* Groups a profile's functions into units, and finds the calls between those. */
#include "explain/build.h"

#include <sys/param.h>

#include "base/sort.h"
#include "symbols/stem.h"

static uint64_t name_key(const struct profile_function *function)
{
    if ((function->flags & FUNCTION_UNNAMED) && !(function->flags & FUNCTION_CALLS_UNKNOWN))
        return 0;
    if (!function->symbol || symbol_is_rust(function->symbol))
        return hash_text(function->name);
    return hash_bytes(function->symbol, symbol_stem_length(function->symbol),
                      function->flags & FUNCTION_STUB);
}

/* An id is MODULE:SYMBOL or MODULE:FILE:SYMBOL; Rust's symbols have colons only in pairs. */
static struct unit new_unit(const struct profile_function *function, uint32_t index)
{
    size_t module_length = strcspn(function->id, ":");
    const char *rest = function->id + module_length + (function->id[module_length] != '\0');
    size_t file_length = strcspn(rest, ":");
    bool has_file = function->symbol && rest[file_length] && rest[file_length + 1] != ':';
    return (struct unit){
        .function = index,
        .partner = PROFILE_NONE,
        .module_key = hash_bytes(function->id, module_length, 0),
        .name_key = name_key(function),
        .file_key = has_file ? hash_bytes(rest, file_length, 0) : 0,
    };
}

/* What a function and its clones share. */
static uint64_t family_key(const struct profile_function *function, const struct unit *unit)
{
    uint64_t seed =
        unit->file_key + function->module + (function->flags & FUNCTION_STUB) * 0x10000U;
    if (function->line && function->file)
        seed ^= hash_text(function->file);
    return hash_bytes(function->symbol, symbol_original_length(function->symbol), seed);
}

/* Two functions with the very same symbol are no clones of each other. */
static bool join_family(struct build *build, const struct unit *family, uint32_t index)
{
    const struct profile_function *functions = build->profile->functions.items;
    uint32_t last = family->function;
    each_clone (clone, build, family) {
        if (strcmp(functions[clone].symbol, functions[index].symbol) == 0)
            return false;
        last = clone;
    }
    build->next_clone[last] = index;
    return true;
}

static void make_units(struct build *build)
{
    struct map families = {0}; /* to a unit's index plus 1 */
    for (uint32_t i = 0; i < build->profile->functions.count; i++) {
        const struct profile_function *function = &build->profile->functions.items[i];
        struct unit unit = new_unit(function, i);
        uint64_t none = 0;
        uint64_t *family =
            function->symbol ? map_put(&families, family_key(function, &unit)) : &none;
        build->next_clone[i] = PROFILE_NONE;
        if (!*family || !join_family(build, &build->units.items[*family - 1], i)) {
            array_push(&build->units, unit);
            *family = build->units.count;
        }
        build->unit_of[i] = (uint32_t)*family - 1;
        struct unit *joined = &build->units.items[build->unit_of[i]];
        joined->calls += function->calls;
        joined->instructions += function->instructions;
        joined->rep_iterations += function->rep_iterations;
    }
    map_free(&families);
}

static bool is_split_off(const struct profile_function *function)
{
    return function->symbol && strstr(function->symbol, ".part.");
}

static void make_calls(struct build *build)
{
    const struct profile_function *functions = build->profile->functions.items;
    struct map numbers = {0}; /* from call_key to an index plus 1 */
    array_each (call, &build->profile->calls) {
        uint32_t caller = build->unit_of[call->caller];
        uint32_t callee = build->unit_of[call->callee];
        /* Going on into the rest of the same function is no second call. */
        if (caller == callee && is_split_off(&functions[call->callee]) &&
            !is_split_off(&functions[call->caller])) {
            struct unit *unit = &build->units.items[callee];
            unit->calls -= MIN(unit->calls, call->calls);
            continue;
        }
        uint64_t *number = map_put(&numbers, call_key(caller, callee));
        if (!*number) {
            array_push(&build->callers, (struct unit_call){callee, caller, 0});
            *number = build->callers.count;
        }
        build->callers.items[*number - 1].calls += call->calls;
    }
    map_free(&numbers);
    array_sort(&build->callers, unit);
    array_each (call, &build->callers)
        array_push(&build->callees,
                   (struct unit_call){call->other, (uint32_t)call->unit, call->calls});
    array_sort(&build->callees, unit);
}

void build_start(struct build *build, struct profile *profile)
{
    size_t count = profile->functions.count;
    *build = (struct build){
        .profile = profile,
        .index = code_index_make(profile, PROFILE_NONE),
        .unit_of = xcalloc(count, sizeof *build->unit_of),
        .next_clone = xcalloc(count, sizeof *build->next_clone),
        .code_hashes = xcalloc(count, sizeof *build->code_hashes),
    };
    array_reserve(&build->units, count);
    make_units(build);
    make_calls(build);
}

void build_free(struct build *build)
{
    code_index_free(&build->index);
    array_free(&build->units);
    free(build->unit_of);
    free(build->next_clone);
    free(build->code_hashes);
    array_free(&build->callers);
    array_free(&build->callees);
    map_free(&build->moved_calls);
    array_free(&build->list);
}

call_array calls_of(const call_array *all, uint32_t unit)
{
    return array_with_key(all, unit, unit);
}

uint64_t calls_between(const struct build *build, uint32_t caller, uint32_t callee)
{
    call_array calls = calls_of(&build->callees, caller);
    array_each (call, &calls)
        if (call->other == callee)
            return call->calls;
    return 0;
}
