/* Private to the count builder: calling contexts, from addresses to the profile's functions. */
#ifndef TARE_COLLECT_COUNT_STACKS_H
#define TARE_COLLECT_COUNT_STACKS_H

#include "collect/count_module.h"

/* Contexts in which no two have the same parent and function. Starts as {0}. */
struct context_tree {
    context_array contexts;
    struct map numbers; /* from a parent and a function to an index plus 1 */
};

/* Adds a context, or adds its counts to its equal. Returns the index. */
uint32_t context_tree_add(struct context_tree *tree, struct profile_context context);

/* Gives the profile its contexts, inclusive counts and callers, from a tree whose functions are
 * indexes into `sites`. It comes after count_find_calls, and frees the tree. */
void count_finish_stacks(struct profile *profile, struct context_tree *tree,
                         const site_array *sites);

#endif
