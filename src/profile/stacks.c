#include "profile/stacks.h"

struct stack_walk stack_walk_start(const struct profile *profile)
{
    size_t count = profile->contexts.count;
    struct stack_walk walk = {
        .profile = profile,
        .nodes = xcalloc(count + 1, sizeof *walk.nodes),
        .frames = xcalloc(profile->functions.count + 1, sizeof *walk.frames),
        .first_root = PROFILE_NONE,
    };
    for (size_t i = 0; i < count; i++)
        walk.nodes[i].first_child = PROFILE_NONE;
    for (uint32_t i = (uint32_t)count; i--;) {
        const struct profile_context *context = &profile->contexts.items[i];
        struct stack_node *node = &walk.nodes[i];
        uint32_t *first = &walk.first_root;
        node->inclusive += context->instructions;
        if (context->parent != PROFILE_NONE) {
            walk.nodes[context->parent].inclusive += node->inclusive;
            first = &walk.nodes[context->parent].first_child;
        }
        node->next_sibling = *first;
        *first = i;
    }
    return walk;
}

static uint32_t advance(struct stack_walk *walk)
{
    if (!walk->context)
        return walk->first_root;
    if (walk->nodes[walk->index].first_child != PROFILE_NONE) {
        walk->depth++;
        return walk->nodes[walk->index].first_child;
    }
    for (uint32_t left = walk->index; left != PROFILE_NONE; walk->depth--) {
        const struct profile_context *context = &walk->profile->contexts.items[left];
        walk->frames[context->function]--;
        if (walk->nodes[left].next_sibling != PROFILE_NONE)
            return walk->nodes[left].next_sibling;
        left = context->parent;
    }
    return PROFILE_NONE;
}

bool stack_walk_next(struct stack_walk *walk)
{
    walk->index = advance(walk);
    if (walk->index == PROFILE_NONE) {
        free(walk->nodes);
        free(walk->frames);
        return false;
    }
    walk->context = &walk->profile->contexts.items[walk->index];
    walk->inclusive = walk->nodes[walk->index].inclusive;
    walk->recursive = walk->frames[walk->context->function]++ != 0;
    return true;
}
