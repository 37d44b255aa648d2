/* A unit's control flow as a graph in which what enters a vertex also leaves it. Only the edges
 * outside a spanning tree carry counters; the counts of the others follow from those. */
#ifndef TARE_WIRE_FLOW_H
#define TARE_WIRE_FLOW_H

#include <stdint.h>

/* Vertex 0 is everything outside the unit. Each node has a vertex before and one after its body. */
#define FLOW_OUTSIDE 0U
#define FLOW_BEFORE(node) (2U * (node) + 1U)
#define FLOW_AFTER(node) (2U * (node) + 2U)
#define FLOW_NODE(vertex) (((vertex)-1U) / 2U)
#define FLOW_VERTICES(nodes) (2U * (nodes) + 1U)

enum flow_role {
    FLOW_BODY,
    FLOW_TAKEN,
    FLOW_FALL,
    FLOW_ENTRY
};
enum flow_source {
    FLOW_COUNTED,
    FLOW_LEAF_FROM,
    FLOW_LEAF_TO
};

struct flow_edge {
    uint32_t counter;
    uint16_t from, to;
    uint8_t role;
    uint8_t source; /* its counter, or the end at which it is the last unknown edge */
};

/* Fills in `flows` for edges in solving order. `balance` starts with minus the stops at each
 * vertex, and is used up. */
void flow_solve(const struct flow_edge *edges, unsigned edge_count, const uint64_t *counters,
                int64_t *balance, int64_t *flows);

#endif
