#include "engine/translate/unit.h"

#include "engine/core/recorder.h"
#include "engine/translate/lookup.h"
#include "engine/translate/pages.h"
#include "engine/translate/region.h"
#include "engine/translate/returns.h"
#include "engine/translate/world.h"

/* The first tier wastes about as much between two reports as it costs to compile this many nodes.
 * Waiting until the waste equals the cost bounds the loss either way. */
#define NODES_PER_REPORT 4U
#define FIRST_TRY 3U

/* Each write to a guarded page doubles the wait before it is guarded again, up to this. */
#define LONGEST_BACKOFF 12

static uint32_t next_number;

void units_reset(void)
{
    next_number = 0;
}

struct history *history_of(struct body *body)
{
    if (!body->history)
        body->history = heap_allocate(sizeof *body->history);
    return body->history;
}

static void retire(struct unit *unit)
{
    if (unit->retired)
        return;
    unit->retired = true;
    for (unsigned i = 0; i < unit->pad_count; i++)
        pad_withdraw(unit->pads[i]);
    for (unsigned i = 0; i < unit->return_pad_count; i++)
        return_pad_disable(unit->return_pads[i]);
    for (unsigned i = 0; i < unit->node_count; i++) {
        struct block *block = unit->nodes[i].body->block;

        if (block->unit == unit)
            block_move_entry(block, block->body->code, NULL, false);
    }
}

void units_retire_with(const struct body *body)
{
    for (struct membership *member = body->history->memberships; member; member = member->next)
        retire(member->unit);
    body->history->memberships = NULL;
}

/* Adds how the unit ran to its bodies' histories, for the unit that replaces it. */
static void remember_runs(const struct unit *unit, const uint64_t *counters)
{
    static int64_t balance[FLOW_VERTICES(MAX_REGION_NODES)];
    static int64_t flows[MAX_REGION_EDGES];
    const struct unit_entry *entry = unit->entry;

    memset(balance, 0, FLOW_VERTICES(unit->node_count) * sizeof *balance);
    flow_solve(entry->edges, entry->edge_count, counters, balance, flows);
    for (unsigned i = 0; i < entry->edge_count; i++) {
        const struct flow_edge *edge = &entry->edges[i];
        const struct body *body;
        struct history *history;

        if (edge->role == FLOW_ENTRY || flows[i] <= 0)
            continue;
        body = unit->nodes[FLOW_NODE(edge->from)].body;
        history = body->block->body->history;
        if (edge->role == FLOW_BODY)
            history->runs += (uint64_t)flows[i];
        else if (body->operation == OP_CONDITIONAL)
            history->branches += (uint64_t)flows[i];
        if (edge->role == FLOW_TAKEN && body->operation == OP_CONDITIONAL)
            history->taken += (uint64_t)flows[i];
    }
}

static void add_member(struct unit *unit, struct history *history)
{
    struct membership *member = history->memberships;

    if (member && (member->unit == unit || member->unit->retired)) {
        member->unit = unit;
        return;
    }
    member = heap_allocate(sizeof *member);
    *member = (struct membership){unit, history->memberships};
    history->memberships = member;
}

static struct unit *unit_new(const struct region *region)
{
    struct unit *unit = heap_allocate(sizeof *unit + region->count * sizeof *unit->nodes);

    unit->number = next_number++;
    unit->node_count = (uint16_t)region->count;
    for (unsigned i = 0; i < region->count; i++)
        unit->nodes[i] = (struct node){.body = region->nodes[i].body, .unit = unit};
    return unit;
}

static void install(const struct region *region, struct unit *unit)
{
    for (unsigned i = 0; i < region->absorbed_count; i++)
        retire(region->absorbed[i]);
    for (unsigned i = 0; i < region->count; i++) {
        const struct region_node *node = &region->nodes[i];
        struct history *history = history_of(node->block->body);

        history->reports = history->next_try = 0;
        add_member(unit, history);
        if (node->is_entry)
            block_move_entry(node->block, node->entry_code, unit, node->block->call_stub);
    }
    for (unsigned i = 0; i < unit->pad_count; i++)
        pad_publish(unit->pads[i]);
}

static void compile(struct region *region, const uint64_t *counters)
{
    struct unit *unit;

    for (unsigned i = 0; i < region->absorbed_count; i++)
        remember_runs(region->absorbed[i], counters);
    region_connect(region, counters);
    region_unroll(region);
    unit = unit_new(region);
    region_lay_out(region);
    region_place_counters(region, unit);
    region_emit(region, unit);
    install(region, unit);
}

/* Returns a body that could not be guarded, or NULL. */
static struct body *guard_all(const struct region *region)
{
    for (unsigned i = 0; i < region->count; i++) {
        struct body *body = region->nodes[i].body;

        if (body->changeable && !pages_guard(body))
            return body;
    }
    return NULL;
}

/* If it is not, tells all the bodies that report when it will be, should they go on as they are. */
static bool is_worth_compiling(const struct region *region)
{
    int backoff = region->rewrites < LONGEST_BACKOFF ? region->rewrites : LONGEST_BACKOFF;
    uint64_t needed = (uint64_t)(options.eager ? 1 : FIRST_TRY + region->count / NODES_PER_REPORT)
                      << backoff;
    uint64_t reports = 0;

    for (unsigned i = 0; i < region->count; i++)
        reports += history_of(region->nodes[i].body)->reports;
    if (reports >= needed || !reports)
        return reports;
    for (unsigned i = 0; i < region->count; i++) {
        struct history *history = region->nodes[i].body->history;

        history->next_try = (uint32_t)((history->reports + 1U) * needed / reports);
    }
    return false;
}

void unit_consider(struct thread *thread, struct body *body)
{
    static struct region region;
    struct history *history = history_of(body);
    struct body *unguarded;

    if (++history->reports < larger(history->next_try, options.eager ? 1 : FIRST_TRY) ||
        body->dead ||
        (body->block->unit && (body->block->has_call_entry || !body->block->call_stub)))
        return;
    region_gather(&region, body->block, thread_counters(thread));
    if (!region.count)
        history->next_try = UINT32_MAX;
    if (!is_worth_compiling(&region))
        return;
    if (!cache_has_room(region.limit)) {
        world_flush();
        return;
    }
    unguarded = guard_all(&region);
    if (unguarded) {
        history->next_try = 2 * history->reports;
        body_invalidate(unguarded);
        return;
    }
    compile(&region, thread_counters(thread));
    if (options.trace)
        trace("unit 0x%lx, %d nodes, at 0x%lx", body->block->address, (int)region.count,
              (uint64_t)body->block->entry);
}
