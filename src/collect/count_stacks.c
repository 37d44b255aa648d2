#include "collect/count_stacks.h"

#include <inttypes.h>
#include <string.h>

#include "profile/stacks.h"

uint32_t context_tree_add(struct context_tree *tree, struct profile_context context)
{
    uint64_t *number = map_put(&tree->numbers, (uint64_t)context.parent << 32 | context.function);
    if (*number) {
        tree->contexts.items[*number - 1].calls += context.calls;
        tree->contexts.items[*number - 1].instructions += context.instructions;
    } else {
        array_push(&tree->contexts, context);
        *number = tree->contexts.count;
    }
    return (uint32_t)*number - 1;
}

/* Code that only passes a call on is kept out of the callee's stack. */
enum role {
    ORDINARY,
    STUB,
    BINDER, /* "[plt]", which hands the first call through a lazy stub to the loader */
    LOADER, /* its entry there, which calls helpers and then jumps to the callee */
};

/* What became of a context that the engine reported. */
struct placement {
    uint32_t index; /* in the new tree; PROFILE_NONE if it has no frame there */
    enum role role;
};

static enum role role_of(const struct profile *profile, uint32_t index, enum role parent)
{
    const struct profile_function *function = &profile->functions.items[index];
    if (function->flags & FUNCTION_STUB)
        return STUB;
    if (!function->symbol && strcmp(function->name, "[plt]") == 0)
        return BINDER;
    if (parent != BINDER)
        return ORDINARY;
    const char *module = profile_module_name(&profile->modules.items[function->module]);
    return strncmp(module, "ld-", 3) == 0 ? LOADER : ORDINARY;
}

static bool calls_directly(const struct profile *profile, uint32_t caller, uint32_t callee)
{
    size_t count;
    const struct profile_call *calls = profile_callers(profile, callee, &count);
    for (size_t i = 0; i < count; i++)
        if (calls[i].caller == caller)
            return true;
    return false;
}

static uint32_t parent_for(const struct profile *profile, const struct context_tree *tree,
                           struct placement parent, uint32_t function)
{
    if (parent.role == ORDINARY)
        return parent.index;
    const struct profile_context *frame = &tree->contexts.items[parent.index];
    bool is_helper = parent.role == LOADER && calls_directly(profile, frame->function, function);
    return is_helper ? parent.index : frame->parent;
}

static context_array place_contexts(const struct profile *profile, const context_array *reported,
                                    const site_array *sites)
{
    struct context_tree tree = {0};
    struct placement *placements = xcalloc(reported->count, sizeof *placements);
    bool restricted = profile_fact(profile, "only");
    array_reserve(&tree.contexts, reported->count);
    for (size_t i = 0; i < reported->count; i++) {
        struct profile_context context = reported->items[i];
        struct placement parent = {PROFILE_NONE, ORDINARY};
        if (context.parent != PROFILE_NONE)
            parent = placements[context.parent];
        context.function = sites->items[context.function].function;
        bool outside =
            restricted && parent.index == PROFILE_NONE && !context.calls && !context.instructions;
        if (outside || context.function == PROFILE_NONE) {
            placements[i] = parent;
            continue;
        }
        context.parent = parent_for(profile, &tree, parent, context.function);
        placements[i] = (struct placement){context_tree_add(&tree, context),
                                           role_of(profile, context.function, parent.role)};
    }
    free(placements);
    map_free(&tree.numbers);
    return tree.contexts;
}

/* Drops the contexts in and below which nothing happened. */
static void prune(context_array *contexts)
{
    uint32_t *places = xcalloc(contexts->count + 1, sizeof *places); /* at first, 1 to keep */
    for (size_t i = contexts->count; i--;) {
        const struct profile_context *context = &contexts->items[i];
        places[i] |= context->calls || context->instructions;
        if (context->parent != PROFILE_NONE)
            places[context->parent] |= places[i];
    }
    uint32_t kept = 0;
    for (size_t i = 0; i < contexts->count; i++) {
        if (!places[i])
            continue;
        struct profile_context context = contexts->items[i];
        if (context.parent != PROFILE_NONE)
            context.parent = places[context.parent];
        places[i] = kept;
        contexts->items[kept++] = context;
    }
    contexts->count = kept;
    free(places);
}

/* The engine cannot know where generated functions start, nor finish a killed thread's stack. */
static void reconcile(struct profile *profile, const uint64_t *in_stacks)
{
    const char *example = NULL;
    uint64_t astray = 0;
    for (size_t i = 0; i < profile->functions.count; i++) {
        struct profile_function *function = &profile->functions.items[i];
        if (function->instructions <= in_stacks[i])
            continue;
        astray += function->instructions - in_stacks[i];
        function->inclusive += function->instructions - in_stacks[i];
        example = example ? example : function->name;
    }
    if (astray)
        profile_warn(profile,
                     "%" PRIu64 " instructions are not in their own function's stacks (some of "
                     "%s, for one), so inclusive counts may be low; own counts are not affected",
                     astray, example);
}

static void add_inclusive(struct profile *profile)
{
    uint64_t *in_stacks = xcalloc(profile->functions.count + 1, sizeof *in_stacks);
    for (struct stack_walk walk = stack_walk_start(profile); stack_walk_next(&walk);) {
        in_stacks[walk.context->function] += walk.context->instructions;
        if (!walk.recursive)
            profile->functions.items[walk.context->function].inclusive += walk.inclusive;
    }
    reconcile(profile, in_stacks);
    free(in_stacks);
}

void count_finish_stacks(struct profile *profile, struct context_tree *tree,
                         const site_array *sites)
{
    map_free(&tree->numbers);
    if (tree->contexts.count)
        profile->contexts = place_contexts(profile, &tree->contexts, sites);
    array_free(&tree->contexts);
    prune(&profile->contexts);
    if (!profile->contexts.count)
        return;
    add_inclusive(profile);
    count_calls_from_contexts(profile);
}
