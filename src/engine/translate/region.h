/* A unit in the making. The steps run in the order in which they are declared. */
#ifndef TARE_ENGINE_REGION_H
#define TARE_ENGINE_REGION_H

#include "engine/translate/unit.h"

#define MAX_REGION_NODES 2048U
#define MAX_REGION_EDGES (4U * MAX_REGION_NODES)
#define NO_COUNTER RECORD_NONE

enum side {
    TAKEN,
    FALL,
    SIDES
};

struct region_exit {
    bool exists;
    struct region_node *node; /* NULL if it leaves the unit */
    struct block *block;      /* NULL if it is indirect */
    uint64_t runs;
    uint32_t counter;
};

/* The cheapest way to tick a counter within a body. */
enum tick {
    TICK_OVER_FLAGS,
    TICK_AFTER_PROBE,
    TICK_THROUGH_R11,
    TICK_THROUGH_REGISTER,
    TICK_WITH_SPILL
};

struct region_node {
    struct block *block;
    struct body *body;
    bool is_entry;
    uint64_t runs, entries;
    struct region_exit exits[SIDES];
    struct region_node *return_site;

    struct region_node *before, *after; /* its neighbours in the code, if control passes between */
    struct region_node *chain_end;      /* the other end, at either end of a chain */
    enum side branch_side;              /* which exit the conditional branch jumps to */
    bool can_invert;

    bool lent;      /* r10 and r11 may hold newer values than the thread does */
    bool must_lend; /* it, or a node that it leads to, is lent them */

    enum tick tick;
    unsigned tick_at;    /* before this instruction */
    bool flags_dead;     /* from its start to tick_at */
    bool flags_trampled; /* by a counter on the way in */
    uint32_t counter, entry_counter;

    const uint8_t *code, *entry_code;
};

struct region {
    unsigned count, limit;
    int rewrites; /* the most of any of its pages */
    unsigned absorbed_count;
    struct unit *absorbed[MAX_REGION_NODES];
    struct region_node nodes[MAX_REGION_NODES];
};

/* Collects the blocks that ran around the seed, and the units that it would replace. */
void region_gather(struct region *region, struct block *seed, const uint64_t *counters);

/* Cuts overlapping bodies, and fills in each node's exits and runs. */
void region_connect(struct region *region, const uint64_t *counters);

/* Copies small, hot loops, so that several rounds share a counter. */
void region_unroll(struct region *region);

void region_lay_out(struct region *region);
void region_place_counters(struct region *region, struct unit *unit);
void region_emit(struct region *region, struct unit *unit);

static inline unsigned region_index(const struct region *region, const struct region_node *node)
{
    return (unsigned)(node - region->nodes);
}

/* How to tick a counter on the way to a node, or with NULL on the way out. */
static inline enum tick tick_before(const struct region_node *node)
{
    if (node && node->flags_dead)
        return TICK_OVER_FLAGS;
    return node && node->must_lend ? TICK_WITH_SPILL : TICK_THROUGH_R11;
}

/* Sorts `count` keys upwards. The caller keeps what they stand for in their low bits. */
void sort_keys(uint64_t *keys, unsigned count);

#define KEY_BITS 14
#define KEY_INDEX(key) ((unsigned)((key) % (1U << KEY_BITS)))

#define KEY_WEIGHT(key) (~(key) >> KEY_BITS)

/* A key that sorts the heaviest first. */
static inline uint64_t heaviest_first(uint64_t weight, unsigned index)
{
    return ~smaller(weight, UINT64_MAX >> KEY_BITS) << KEY_BITS | index;
}

#endif
