/* Joins nodes into chains that control falls along, the most travelled edges first. */
#include "engine/translate/body.h"
#include "engine/translate/region.h"
#include "engine/translate/rewrite.h"

static void join(struct region_node *first, struct region_node *second)
{
    struct region_node *head = first->chain_end;
    struct region_node *tail = second->chain_end;

    if (first->after || second->before || head == second)
        return;
    first->after = second;
    second->before = first;
    head->chain_end = tail;
    tail->chain_end = head;
}

/* Lending at entries and taking back at exits leaves the edges within a unit free of it. */
static void plan_lending(struct region *region)
{
    struct region_node *end = region->nodes + region->count;
    bool changed = false;

    for (struct region_node *node = region->nodes; node < end; node++)
        changed |= node->must_lend = node->lent = node->body->wants_r10_r11;
    while (changed) {
        changed = false;
        for (struct region_node *node = region->nodes; node < end; node++)
            for (unsigned side = 0; side < SIDES; side++) {
                struct region_node *next = node->exits[side].node;

                if (next && node->lent && !next->lent)
                    changed = next->must_lend = next->lent = true;
                if (next && next->must_lend && !node->must_lend)
                    changed = node->must_lend = true;
            }
    }
}

static void choose_tick(struct region_node *node, const struct listing *listing)
{
    bool ignored_so_far = true;

    node->tick = node->must_lend ? TICK_WITH_SPILL : TICK_THROUGH_R11;
    for (unsigned i = 0; i < listing->count && node->tick != TICK_OVER_FLAGS; i++) {
        struct shape shape = listing->shapes[i];
        enum tick tick = TICK_WITH_SPILL;

        if (shape.flags == FLAGS_REPLACED && !(shape.needs_carry && tallied_events))
            tick = TICK_OVER_FLAGS;
        else if (shape.flags == FLAGS_COMPARED)
            tick = TICK_AFTER_PROBE;
        else if (shape.overwrites != NO_REGISTER)
            tick = TICK_THROUGH_REGISTER;
        if (tick < node->tick) {
            node->tick = tick;
            node->tick_at = i;
        }
        node->flags_dead = tick == TICK_OVER_FLAGS && ignored_so_far;
        ignored_so_far &= shape.flags == FLAGS_IGNORED;
    }
}

static void inspect(struct region_node *node)
{
    struct listing listing;
    struct shape last;

    body_list(node->body, &listing);
    last = listing.shapes[listing.count - 1];
    choose_tick(node, &listing);
    node->can_invert = can_invert(node->body, last);
    node->chain_end = node;
}

static bool may_fall_along(const struct region_node *node, enum side side)
{
    const struct region_exit *exit = &node->exits[side];

    /* An entry that is busier than this edge needs the place for its pad or counter. */
    return exit->node && !(exit->node->is_entry && exit->node->entries > exit->runs) &&
           (side == FALL || node->can_invert || node->body->operation != OP_CONDITIONAL);
}

static enum side branch_side_of(const struct region_node *node)
{
    if (!node->can_invert || (node->after && node->after == node->exits[FALL].node))
        return TAKEN;
    return node->after || node->exits[FALL].runs > node->exits[TAKEN].runs ? FALL : TAKEN;
}

void region_lay_out(struct region *region)
{
    static uint64_t keys[SIDES * MAX_REGION_NODES];
    struct region_node *end = region->nodes + region->count;
    unsigned count = 0;

    plan_lending(region);
    for (struct region_node *node = region->nodes; node < end; node++)
        inspect(node);
    for (struct region_node *node = region->nodes; node < end; node++) {
        if (node->return_site)
            join(node, node->return_site);
        for (unsigned side = 0; side < SIDES; side++)
            if (may_fall_along(node, side))
                keys[count++] = heaviest_first(2 * node->exits[side].runs + (side == FALL),
                                               region_index(region, node) * SIDES + side);
    }
    sort_keys(keys, count);
    for (unsigned i = 0; i < count; i++) {
        struct region_node *node = &region->nodes[KEY_INDEX(keys[i]) / SIDES];

        join(node, node->exits[KEY_INDEX(keys[i]) % SIDES].node);
    }
    for (struct region_node *node = region->nodes; node < end; node++)
        node->branch_side = branch_side_of(node);
}
