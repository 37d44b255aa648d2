/* The control flow of a region: its edges, how often each ran, and unrolled loops. */
#include "engine/translate/body.h"
#include "engine/translate/region.h"

#define UNROLLED_INSTRUCTIONS 48U
#define MOST_COPIES 4U
#define LONGEST_LOOP 4U
#define FEWEST_ROUNDS 8U

static void sift_down(uint64_t *keys, unsigned root, unsigned count)
{
    uint64_t key = keys[root];

    for (unsigned child = 2 * root + 1; child < count; root = child, child = 2 * root + 1) {
        child += child + 1 < count && keys[child + 1] > keys[child];
        if (keys[child] <= key)
            break;
        keys[root] = keys[child];
    }
    keys[root] = key;
}

void sort_keys(uint64_t *keys, unsigned count)
{
    for (unsigned i = count / 2; i > 0; i--)
        sift_down(keys, i - 1, count);
    while (count > 1) {
        uint64_t largest = keys[0];

        keys[0] = keys[--count];
        keys[count] = largest;
        sift_down(keys, 0, count);
    }
}

/* From here on, a node's index is its rank by address. */
static void sort_by_address(struct region *region)
{
    static uint64_t keys[MAX_REGION_NODES];
    static struct {
        struct block *block;
        bool is_entry;
    } unsorted[MAX_REGION_NODES];

    for (unsigned i = 0; i < region->count; i++) {
        unsorted[i].block = region->nodes[i].block;
        unsorted[i].is_entry = region->nodes[i].is_entry;
        keys[i] = unsorted[i].block->address << KEY_BITS | i;
    }
    sort_keys(keys, region->count);
    for (unsigned i = 0; i < region->count; i++) {
        struct block *block = unsorted[KEY_INDEX(keys[i])].block;

        region->nodes[i] = (struct region_node){
            .block = block, .body = block->body, .is_entry = unsorted[KEY_INDEX(keys[i])].is_entry};
        block->in_region = (uint16_t)(i + 1);
    }
}

/* Blocks overlap where a branch leads into the middle of one. Emitting the shared part once gives
 * each call one return pad, which return prediction depends on. */
static bool cut_at_next(struct region_node *node, const struct region_node *next)
{
    uint64_t offset = next->block->address - node->block->address;
    struct history *history;

    if (offset >= node->body->entry->size.bytes)
        return false;
    history = history_of(node->body);
    if (!history->shortened || history->shortened->entry->size.bytes != offset) {
        struct run_size size = body_prefix_size(node->body, (unsigned)offset);

        if (size.bytes != offset)
            return false;
        history->shortened = body_shortened(node->body, size);
        history->shortened->next = heap_reference(next->block);
    }
    node->body = history->shortened;
    return true;
}

static struct region_node *node_of(struct region *region, const struct block *block)
{
    return block && block->in_region ? &region->nodes[block->in_region - 1] : NULL;
}

static void set_exit(struct region *region, struct region_exit *exit, struct block *block,
                     uint64_t runs)
{
    *exit = (struct region_exit){true, node_of(region, block), block, runs, NO_COUNTER};
}

static void set_exits(struct region *region, struct region_node *node, uint64_t taken)
{
    const struct body *body = node->body;

    if (body->operation != OP_CONDITIONAL)
        taken = can_fall(body) ? 0 : node->runs;
    if (is_branch(body->operation))
        set_exit(region, &node->exits[TAKEN], body->taken ? heap_object(body->taken) : NULL, taken);
    if (can_fall(body))
        set_exit(region, &node->exits[FALL], heap_object(body->next), node->runs - taken);
    if (is_call(body)) {
        node->exits[TAKEN].node = NULL;
        node->return_site = node_of(region, heap_object(body->next));
    }
    if (node->return_site && !node->return_site->is_entry)
        node->return_site = NULL;
}

/* How often a body ran and branched, with those that were cut off at it. */
struct tally {
    uint64_t first_tier, branches, taken;
};

static void add_to_tally(struct tally *tally, struct body *body, const uint64_t *counters)
{
    const struct history *history = history_of(body);
    uint64_t runs = counters[body->entry->counter];

    tally->first_tier += runs;
    if (body->operation != OP_CONDITIONAL)
        return;
    tally->branches += runs + history->branches;
    tally->taken += runs - smaller(runs, counters[body->entry->counter + 1]) + history->taken;
}

static void estimate_entries(struct region *region)
{
    for (struct region_node *node = region->nodes; node < region->nodes + region->count; node++)
        for (unsigned side = 0; side < SIDES; side++) {
            struct region_node *next = node->exits[side].node;

            if (next)
                next->entries -= smaller(next->entries, node->exits[side].runs);
        }
}

void region_connect(struct region *region, const uint64_t *counters)
{
    struct tally tally = {0};

    sort_by_address(region);
    for (unsigned i = 0; i < region->count; i++) {
        struct region_node *node = &region->nodes[i];
        uint64_t share;
        bool cut;

        add_to_tally(&tally, node->body, counters);
        node->entries = node->runs = tally.first_tier + node->body->history->runs;
        cut = i + 1 < region->count && cut_at_next(node, node + 1);
        share = tally.taken * 1024 / (tally.branches + 1);
        set_exits(region, node, node->runs * share / 1024);
        if (!cut)
            tally = (struct tally){0};
    }
    estimate_entries(region);
    for (unsigned i = 0; i < region->count; i++)
        region->nodes[i].block->in_region = 0;
}

static struct region_exit *likely_exit(struct region_node *node)
{
    return &node->exits[node->exits[FALL].runs > node->exits[TAKEN].runs ? FALL : TAKEN];
}

/* Returns the length of the loop that nearly all runs of `head` go round, or 0. */
static unsigned find_loop(struct region_node *head, struct region_node **loop,
                          unsigned *instructions)
{
    struct region_node *node = head;
    uint64_t leaving = 0;

    *instructions = 0;
    for (unsigned length = 1; node && node >= head && length <= LONGEST_LOOP; length++) {
        loop[length - 1] = node;
        *instructions += node->body->entry->size.instructions;
        leaving += node->runs - likely_exit(node)->runs;
        node = likely_exit(node)->node;
        if (node == head)
            return leaving * FEWEST_ROUNDS < head->runs ? length : 0;
    }
    return 0;
}

static void unroll(struct region *region, struct region_node **loop, unsigned length,
                   unsigned copies)
{
    struct region_exit *back = likely_exit(loop[length - 1]);

    for (unsigned i = 0; i < length; i++) {
        loop[i]->runs /= copies;
        for (unsigned side = 0; side < SIDES; side++)
            loop[i]->exits[side].runs /= copies;
    }
    for (unsigned i = 0; i < (copies - 1) * length; i++) {
        struct region_node *copy = &region->nodes[region->count++];

        *copy = *loop[i % length];
        copy->is_entry = false;
        back->node = copy;
        back = likely_exit(copy);
    }
    back->node = loop[0];
    /* The lightest edge of the loop is the one that jumps back. */
    back->runs -= back->runs > 1;
}

void region_unroll(struct region *region)
{
    unsigned originals = region->count;

    for (unsigned i = 0; i < originals; i++) {
        struct region_node *loop[LONGEST_LOOP];
        unsigned instructions;
        unsigned length = find_loop(&region->nodes[i], loop, &instructions);
        unsigned copies =
            length ? (unsigned)smaller(UNROLLED_INSTRUCTIONS / instructions, MOST_COPIES) : 0;

        if (copies > 1 && loop[0]->runs > UINT64_C(16) * copies &&
            region->count + (copies - 1) * length <= region->limit)
            unroll(region, loop, length, copies);
    }
}
