#include "engine/translate/pages.h"
#include "engine/translate/region.h"
#include "engine/translate/stacks.h"

/* A block that ran fewer times is start-up or error code, and not worth compiling. */
#define FEWEST_RUNS 2U

static struct unit *live_unit(const struct body *body)
{
    const struct membership *member = body->history ? body->history->memberships : NULL;

    return member && !member->unit->retired ? member->unit : NULL;
}

static bool can_compile(const struct body *body)
{
    return body && body->code && !body->restartable &&
           (!body->changeable || pages_rewrites(body) >= 0);
}

/* Call stacks change only at a unit's entries, so then a unit keeps to one function. */
static bool can_join(const struct region *region, const struct body *body)
{
    return !body->place || body->place->function == region->nodes[0].body->place->function;
}

static void add(struct region *region, struct block *block, bool is_entry)
{
    if (!block->in_region) {
        region->nodes[region->count].block = block;
        region->nodes[region->count].body = block->body;
        region->nodes[region->count].is_entry = false;
        block->in_region = (uint16_t)++region->count;
        if (block->body->changeable && pages_rewrites(block->body) > region->rewrites)
            region->rewrites = pages_rewrites(block->body);
    }
    region->nodes[block->in_region - 1].is_entry |= is_entry;
}

/* A quarter of the nodes are left for unrolling. */
static bool has_room(const struct region *region, unsigned nodes)
{
    return region->count + nodes <= region->limit - region->limit / 4;
}

/* Units that control passes between are merged, so that each comes to hold a whole function. */
static void absorb(struct region *region, struct unit *unit)
{
    if (!unit || unit->retired || unit->absorbed || !has_room(region, unit->node_count) ||
        !can_join(region, unit->nodes[0].body))
        return;
    unit->absorbed = true;
    region->absorbed[region->absorbed_count++] = unit;
    for (unsigned i = 0; i < unit->node_count; i++) {
        struct block *block = unit->nodes[i].body->block;

        add(region, block, block->unit == unit);
    }
}

static void follow(struct region *region, uint32_t reference, bool is_return,
                   const uint64_t *counters)
{
    struct block *block = reference ? heap_object(reference) : NULL;
    struct body *body = block ? block->body : NULL;

    if (block && block->in_region) {
        add(region, block, is_return);
        return;
    }
    if (!block || !can_compile(body) || !can_join(region, body) || block->call_stub)
        return;
    /* Code on a page that is written often would take its neighbours down with it. */
    if (body->changeable && pages_rewrites(body) > region->rewrites && !live_unit(body))
        return;
    absorb(region, live_unit(body));
    if (block->in_region ||
        (!block->unit && has_room(region, 1) &&
         ((body->history && (body->history->runs || body->history->memberships)) ||
          counters[body->entry->counter] >= FEWEST_RUNS)))
        add(region, block, is_return);
}

void region_gather(struct region *region, struct block *seed, const uint64_t *counters)
{
    region->count = region->absorbed_count = 0;
    region->rewrites = 0;
    region->limit = (unsigned)smaller(cache_unit_limit(), MAX_REGION_NODES);
    if (!can_compile(seed->body))
        return;
    add(region, seed, true);
    absorb(region, live_unit(seed->body));
    for (uint32_t reference = seed->call_stub ? 0 : seed->links; reference;) {
        const struct link *link = heap_object(reference);

        if (link->from)
            absorb(region, ((const struct node *)heap_object(link->from))->unit);
        reference = link->next;
    }
    for (unsigned i = 0; i < region->count; i++) {
        const struct body *body = region->nodes[i].body;

        follow(region, is_call(body) ? 0 : body->taken, false, counters);
        follow(region, body->next, is_call(body), counters);
    }
    for (unsigned i = 0; i < region->count; i++) {
        struct block *block = region->nodes[i].block;

        region->nodes[i].is_entry |= (block->jumped_to || block->call_stub) && !block->unit;
        block->in_region = 0;
    }
    for (unsigned i = 0; i < region->absorbed_count; i++)
        region->absorbed[i]->absorbed = false;
}
