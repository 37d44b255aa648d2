/* Emits a region's chains, and after them the detours: whatever control cannot fall into. */
#include "engine/translate/body.h"
#include "engine/translate/emit.h"
#include "engine/translate/lookup.h"
#include "engine/translate/region.h"
#include "engine/translate/returns.h"
#include "engine/translate/rewrite.h"
#include "engine/translate/stacks.h"

/* A branch that was emitted before its target. */
struct fixup {
    uint8_t *displacement;
    struct region_node *node;
    const struct region_exit *exit; /* for a detour; NULL for a branch to the node's code */
};

static struct emission {
    struct region *region;
    struct unit *unit;
    struct fixup fixups[MAX_REGION_EDGES], detours[MAX_REGION_NODES];
    unsigned fixup_count, detour_count;
} emission;

static const struct node *node_in_unit(const struct region_node *node)
{
    return &emission.unit->nodes[region_index(emission.region, node)];
}

static void emit_counter(uint32_t counter, enum tick tick, enum reg free)
{
    if (counter == NO_COUNTER)
        return;
    if (tick == TICK_WITH_SPILL)
        emit_count(counter);
    else if (tick == TICK_THROUGH_R11 || tick == TICK_THROUGH_REGISTER)
        emit_count_through(tick == TICK_THROUGH_R11 ? R11 : free, counter);
    else
        emit_count_over_flags(counter);
}

static bool has_code(const struct region_node *node, const struct region_exit *exit)
{
    return exit->counter != NO_COUNTER || (node->lent && !exit->node);
}

static void emit_edge(const struct region_node *node, const struct region_exit *exit)
{
    if (node->lent && !exit->node)
        emit_take_back();
    emit_counter(exit->counter, tick_before(exit->node), R11);
}

static void emit_goto(unsigned condition, struct region_node *node)
{
    if (node->code && out + 2 - node->code <= 128 && condition < CONDITION_ALWAYS) {
        emit_byte(0x70 + condition);
        emit_byte((unsigned)(node->code - out - 1));
        return;
    }
    emission.fixups[emission.fixup_count++] =
        (struct fixup){emit_branch(condition, out), node, NULL};
}

static void emit_exit_branch(unsigned condition, const struct region_node *node,
                             const struct region_exit *exit)
{
    if (exit->node)
        emit_goto(condition, exit->node);
    else
        emit_link(condition, exit->block, node_in_unit(node));
}

static void emit_detour_branch(unsigned condition, struct region_node *node,
                               const struct region_exit *exit)
{
    emission.detours[emission.detour_count++] =
        (struct fixup){emit_branch(condition, out), node, exit};
}

static void emit_tick(const struct region_node *node, struct cursor *cursor, struct shape shape)
{
    struct cursor probe = *cursor;

    if (node->tick == TICK_AFTER_PROBE)
        rewrite_instruction(&probe, shape);
    emit_counter(node->counter, node->tick, shape.overwrites);
    cursor->flags |= MARK_COUNTED;
    if (node->tick != TICK_WITH_SPILL && node->tick != TICK_THROUGH_R11)
        cursor->flags |= node->tick == TICK_AFTER_PROBE ? MARK_FAULTS_ONLY : UNMARKED;
}

static void emit_instructions(const struct region_node *node, struct cursor *cursor,
                              const struct listing *listing)
{
    for (unsigned i = 0; i < listing->count; i++) {
        if (node->counter != NO_COUNTER && i == node->tick_at)
            emit_tick(node, cursor, listing->shapes[i]);
        if (node->flags_trampled && i <= node->tick_at)
            cursor->flags |= UNMARKED;
        if (is_branch(listing->shapes[i].operation))
            return;
        rewrite_instruction(cursor, listing->shapes[i]);
        cursor->flags &= MARK_COUNTED | MARK_LENT;
    }
    emit_mark(cursor->node, cursor->offset, cursor->flags, RAX);
}

static void emit_call(struct region_node *node, const struct region_exit *exit)
{
    struct block *return_site = heap_object(node->body->next);

    if (exit->block)
        emit_link(CONDITION_CALL, exit->block, node_in_unit(node));
    else
        emit_detour_branch(CONDITION_CALL, node, exit);
    emission.unit->return_pads[emission.unit->return_pad_count++] =
        emit_return_pad(return_site->address);
    emit_return_to(node->body->place);
    if (!node->after)
        emit_link(CONDITION_ALWAYS, return_site, node_in_unit(node));
}

static void emit_node(struct region_node *node)
{
    struct cursor cursor = {node_in_unit(node), 0, node->lent ? MARK_LENT : 0, node->must_lend};
    const struct region_exit *last = &node->exits[can_fall(node->body) ? FALL : TAKEN];
    bool leaves_at_once = is_call(node->body) || !last->block;
    unsigned condition = CONDITION_ALWAYS;
    struct listing listing;

    node->code = out;
    /* This overrides the mark that the node before may have left at the same place. */
    emit_mark(cursor.node, 0, cursor.flags | (node->flags_trampled ? MARK_FAULTS_ONLY : 0), RAX);
    body_list(node->body, &listing);
    emit_instructions(node, &cursor, &listing);
    if (node->lent && leaves_at_once) {
        emit_take_back();
        cursor.flags &= ~(unsigned)MARK_LENT;
    }
    if (is_branch(node->body->operation))
        condition = rewrite_branch(&cursor, listing.shapes[listing.count - 1]);
    if (condition == CONDITION_CALL)
        emit_call(node, last);
    if (leaves_at_once)
        return;
    if (node->body->operation == OP_CONDITIONAL) {
        const struct region_exit *branch = &node->exits[node->branch_side];

        condition ^= node->branch_side == FALL;
        last = &node->exits[node->branch_side == FALL ? TAKEN : FALL];
        if (!has_code(node, branch))
            emit_exit_branch(condition, node, branch);
        else
            emit_detour_branch(condition, node, branch);
    }
    emit_edge(node, last);
    if (!node->after)
        emit_exit_branch(CONDITION_ALWAYS, node, last);
}

static void emit_entry(struct region_node *node, bool fallen_into)
{
    if (!fallen_into && node->block->jumped_to) {
        emission.unit->pads[emission.unit->pad_count++] = emit_pad(node->block);
        fallen_into = true;
    }
    if (node->block->call_stub && fallen_into)
        EMIT(0xeb, CALL_ENTRY_SIZE); /* jmp over it */
    if (node->block->call_stub)
        emit_call_entry();
    node->entry_code = out;
    emit_arrival(node->body->place);
    emit_counter(node->entry_counter, node->flags_dead ? TICK_OVER_FLAGS : TICK_THROUGH_R11, R11);
    if (node->must_lend)
        emit_lend();
}

static void emit_chain(struct region_node *head)
{
    for (struct region_node *node = head; node; node = node->after) {
        if (node->is_entry && (node == head || is_call(node->before->body)))
            emit_entry(node, node != head);
        emit_node(node);
    }
}

static void emit_detour(const struct fixup *detour)
{
    patch_branch(detour->displacement, out);
    if (is_call(detour->node->body)) {
        emit_indirect_call_entry(body_end(detour->node->body));
    } else {
        emit_edge(detour->node, detour->exit);
        emit_exit_branch(CONDITION_ALWAYS, detour->node, detour->exit);
    }
}

/* An entry in the middle of a chain. */
static void emit_side_entry(struct region_node *node)
{
    const uint8_t *start = out;

    emit_entry(node, false);
    if (out == start)
        node->entry_code = node->code;
    else
        emit_goto(CONDITION_ALWAYS, node);
}

void region_emit(struct region *region, struct unit *unit)
{
    struct region_node *end = region->nodes + region->count;
    size_t pads = 0;
    size_t calls = 0;

    for (struct region_node *node = region->nodes; node < end; node++) {
        pads += node->is_entry && node->block->jumped_to;
        calls += is_call(node->body);
    }
    unit->pads = heap_allocate(pads * sizeof(struct pad *));
    unit->return_pads = heap_allocate(calls * sizeof(uint8_t *));
    emission.region = region;
    emission.unit = unit;
    emission.fixup_count = emission.detour_count = 0;
    emit_into(&cache.hot);
    out = (uint8_t *)align_up((uint64_t)out, 16);
    for (struct region_node *node = region->nodes; node < end; node++)
        if (!node->before)
            emit_chain(node);
    for (unsigned i = 0; i < emission.detour_count; i++)
        emit_detour(&emission.detours[i]);
    for (struct region_node *node = region->nodes; node < end; node++)
        if (node->is_entry && !node->entry_code)
            emit_side_entry(node);
    for (unsigned i = 0; i < emission.fixup_count; i++)
        patch_branch(emission.fixups[i].displacement, emission.fixups[i].node->code);
    emit_into(NULL);
}
