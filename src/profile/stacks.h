/* Walks a profile's calling contexts. It never recurses, since stacks can be a million deep. */
#ifndef TARE_PROFILE_STACKS_H
#define TARE_PROFILE_STACKS_H

#include "profile/profile.h"

/* Goes with the context of the same index. */
struct stack_node {
    uint64_t inclusive; /* instructions in it and below it */
    uint32_t first_child, next_sibling;
};

/* Depth first: `for (walk = stack_walk_start(profile); stack_walk_next(&walk);)`. */
struct stack_walk {
    const struct profile *profile;
    uint32_t index;                        /* of the context in hand */
    const struct profile_context *context; /* the same */
    uint64_t inclusive;                    /* its instructions and those below it */
    size_t depth;                          /* 0 for a root */
    bool recursive;                        /* its function is among its ancestors */

    struct stack_node *nodes;
    uint32_t *frames; /* for each function, how often it is on the stack in hand */
    uint32_t first_root;
};

struct stack_walk stack_walk_start(const struct profile *profile);
/* Moves to the next context. At the end it frees the walk and returns false. */
bool stack_walk_next(struct stack_walk *walk);

#endif
