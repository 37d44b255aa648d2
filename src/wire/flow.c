#include "wire/flow.h"

void flow_solve(const struct flow_edge *edges, unsigned edge_count, const uint64_t *counters,
                int64_t *balance, int64_t *flows)
{
    for (unsigned i = 0; i < edge_count; i++) {
        const struct flow_edge *edge = &edges[i];

        if (edge->source == FLOW_COUNTED)
            flows[i] = (int64_t)counters[edge->counter];
        else
            flows[i] = edge->source == FLOW_LEAF_FROM ? balance[edge->from] : -balance[edge->to];
        balance[edge->from] -= flows[i];
        balance[edge->to] += flows[i];
    }
}
