/* Chooses the edges that carry counters. The edges that would cost the most to count form a
 * spanning tree, and their counts follow from the others' (wire/flow.h). */
#include "engine/core/recorder.h"
#include "engine/translate/region.h"

#define MAX_VERTICES FLOW_VERTICES(MAX_REGION_NODES)

/* Roughly in instructions. A counter on a taken branch also needs a jump of its own. */
static const unsigned tick_cost[] = {[TICK_OVER_FLAGS] = 2,
                                     [TICK_AFTER_PROBE] = 3,
                                     [TICK_THROUGH_R11] = 4,
                                     [TICK_THROUGH_REGISTER] = 4,
                                     [TICK_WITH_SPILL] = 7};
#define DETOUR_COST 4U
#define BUSY_COST 100U

struct edge {
    uint16_t from, to;
    uint8_t role;
    bool in_tree;
    uint32_t *counter;
};

static struct edge edges[MAX_REGION_EDGES];
static uint64_t keys[MAX_REGION_EDGES];
static unsigned edge_count;

static struct vertex {
    uint16_t set;       /* towards the representative of its part of the tree */
    uint16_t degree;    /* its tree edges that are still unsolved */
    uint16_t edges_xor; /* their numbers, so the last one can be read off */
} vertices[MAX_VERTICES];

static void add_edge(struct edge edge, uint64_t cost)
{
    *edge.counter = NO_COUNTER;
    keys[edge_count] = heaviest_first(cost, edge_count);
    edges[edge_count++] = edge;
}

static uint64_t cost_before(const struct region_node *node, uint64_t runs, bool detour)
{
    enum tick tick = tick_before(node);

    return (runs + 1) * (tick_cost[tick] + (detour ? DETOUR_COST : 0));
}

static void add_edges_of(struct region *region, struct region_node *node)
{
    uint16_t before = (uint16_t)FLOW_BEFORE(region_index(region, node));
    uint16_t after = (uint16_t)FLOW_AFTER(region_index(region, node));
    bool conditional = node->body->operation == OP_CONDITIONAL;

    add_edge((struct edge){before, after, FLOW_BODY, false, &node->counter},
             (node->runs + 1) * tick_cost[node->tick]);
    node->entry_counter = NO_COUNTER;
    if (node->is_entry)
        add_edge((struct edge){FLOW_OUTSIDE, before, FLOW_ENTRY, false, &node->entry_counter},
                 cost_before(node, node->entries, node->before && !is_call(node->before->body)));
    for (unsigned side = 0; side < SIDES; side++) {
        struct region_exit *exit = &node->exits[side];
        unsigned to = exit->node ? FLOW_BEFORE(region_index(region, exit->node)) : FLOW_OUTSIDE;
        uint64_t cost =
            cost_before(exit->node, exit->runs, conditional && side == node->branch_side);

        /* There is no place for a counter after a call or an indirect branch. */
        if (exit->exists)
            add_edge((struct edge){after, (uint16_t)to, side == TAKEN ? FLOW_TAKEN : FLOW_FALL,
                                   false, &exit->counter},
                     !exit->block || is_call(node->body) ? UINT64_MAX : cost);
    }
}

static unsigned set_of(unsigned vertex)
{
    while (vertices[vertex].set != vertex)
        vertex = vertices[vertex].set = vertices[vertices[vertex].set].set;
    return vertex;
}

static void toggle(unsigned number, int change)
{
    const uint16_t ends[] = {edges[number].from, edges[number].to};

    for (unsigned i = 0; i < LENGTH_OF(ends); i++) {
        vertices[ends[i]].degree = (uint16_t)(vertices[ends[i]].degree + change);
        vertices[ends[i]].edges_xor ^= (uint16_t)number;
    }
}

/* Returns the number of edges in the tree. */
static unsigned grow_tree(unsigned vertex_count)
{
    unsigned size = 0;

    for (unsigned i = 0; i < vertex_count; i++)
        vertices[i] = (struct vertex){.set = (uint16_t)i};
    sort_keys(keys, edge_count);
    for (unsigned i = 0; i < edge_count; i++) {
        struct edge *edge = &edges[KEY_INDEX(keys[i])];
        unsigned from = set_of(edge->from);
        unsigned to = set_of(edge->to);

        edge->in_tree = from != to;
        if (!edge->in_tree)
            continue;
        vertices[larger(from, to)].set = (uint16_t)smaller(from, to);
        toggle(KEY_INDEX(keys[i]), 1);
        size++;
    }
    return size;
}

/* Writes the tree's edges from the leaves inwards. Each keeps its number in `counter` for now. */
static void peel_tree(unsigned vertex_count, struct flow_edge *next)
{
    for (unsigned start = 1; start < vertex_count; start++)
        for (unsigned leaf = start; leaf != FLOW_OUTSIDE && vertices[leaf].degree == 1;) {
            unsigned number = vertices[leaf].edges_xor;
            const struct edge *edge = &edges[number];

            *next++ = (struct flow_edge){number, edge->from, edge->to, edge->role,
                                         edge->from == leaf ? FLOW_LEAF_FROM : FLOW_LEAF_TO};
            toggle(number, -1);
            leaf = edge->from == leaf ? edge->to : edge->from;
        }
}

static struct amounts amounts_along(const struct unit *unit, const struct edge *edge)
{
    return edge->role == FLOW_BODY ? body_amounts(unit->nodes[FLOW_NODE(edge->from)].body)
                                   : (struct amounts){0};
}

static void set_potentials(struct unit *unit, struct flow_edge *tree, unsigned size)
{
    struct amounts *potentials =
        heap_allocate(FLOW_VERTICES(unit->node_count) * sizeof *potentials);

    while (size--) {
        const struct edge *edge = &edges[tree[size].counter];

        if (tree[size].source == FLOW_LEAF_TO)
            potentials[edge->to] =
                amounts_plus(potentials[edge->from], 1, amounts_along(unit, edge));
        else
            potentials[edge->from] =
                amounts_plus(potentials[edge->to], -1, amounts_along(unit, edge));
        tree[size].counter = NO_COUNTER;
    }
    unit->potentials = potentials;
}

static void allot_counters(struct region *region, const struct unit *unit, struct flow_edge *next)
{
    /* The busiest come first, so that they share cache lines. */
    for (unsigned i = 0; i < edge_count; i++) {
        const struct edge *edge = &edges[KEY_INDEX(keys[i])];

        if (edge->in_tree)
            continue;
        *edge->counter = (KEY_WEIGHT(keys[i]) >= BUSY_COST ? busy_counter_new : counter_new)(
            amounts_plus(amounts_plus(unit->potentials[edge->from], 1, amounts_along(unit, edge)),
                         -1, unit->potentials[edge->to]));
        *next++ =
            (struct flow_edge){*edge->counter, edge->from, edge->to, edge->role, FLOW_COUNTED};
        if (edge->role != FLOW_BODY && edge->to != FLOW_OUTSIDE)
            region->nodes[FLOW_NODE(edge->to)].flags_trampled =
                region->nodes[FLOW_NODE(edge->to)].flags_dead;
    }
}

void region_place_counters(struct region *region, struct unit *unit)
{
    struct unit_entry *entry;
    unsigned tree_size;

    edge_count = 0;
    for (unsigned i = 0; i < region->count; i++)
        add_edges_of(region, &region->nodes[i]);
    tree_size = grow_tree(FLOW_VERTICES(region->count));
    entry = record_append(ENTRY_UNIT, sizeof *entry + edge_count * sizeof *entry->edges +
                                          region->count * sizeof(uint32_t));
    entry->node_count = (uint16_t)region->count;
    entry->edge_count = (uint16_t)edge_count;
    peel_tree(FLOW_VERTICES(region->count), entry->edges + edge_count - tree_size);
    set_potentials(unit, entry->edges + edge_count - tree_size, tree_size);
    allot_counters(region, unit, entry->edges);
    for (unsigned i = 0; i < region->count; i++)
        unit_entry_blocks(entry)[i] = region->nodes[i].body->number;
    unit->entry = entry;
    record_publish();
}
