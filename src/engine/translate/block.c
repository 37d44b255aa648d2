#include "engine/translate/block.h"

#include "engine/translate/emit.h"
#include "engine/translate/unit.h"

#define BUCKET_BITS 17

static uint32_t *buckets;

void blocks_reset(void)
{
    buckets = heap_allocate(sizeof *buckets << BUCKET_BITS);
}

/* Neighbouring blocks get neighbouring buckets, which are then likely to be in the cache. */
static uint32_t *bucket_of(uint64_t address)
{
    return &buckets[((address >> 4) + (address >> 21) * 40503) % (1U << BUCKET_BITS)];
}

struct block *block_find(uint64_t address)
{
    for (uint32_t reference = *bucket_of(address); reference;) {
        struct block *block = heap_object(reference);

        if (block->address == address)
            return block;
        reference = block->next;
    }
    return NULL;
}

struct block *block_at(uint64_t address)
{
    struct block *block = block_find(address);
    struct area *previous;

    if (block)
        return block;
    block = heap_allocate(sizeof *block);
    block->address = address;
    block->next = *bucket_of(address);
    *bucket_of(address) = heap_reference(block);
    previous = emit_into(&cache.cold);
    block->entry = out;
    block->stub = (uint32_t)(out - cache.start);
    emit_exit(heap_reference(block) | EXIT_TO_BLOCK);
    emit_into(previous);
    return block;
}

void emit_link(unsigned condition, struct block *target, const struct node *from)
{
    struct link *link = heap_allocate(sizeof *link);

    *link = (struct link){emit_shared_branch(condition, target->entry), from, target->links};
    target->links = link;
}

static bool is_abandoned(const struct node *node)
{
    return node && (node->unit ? node->unit->retired : node->body->dead);
}

void block_move_entry(struct block *block, const uint8_t *entry, struct unit *unit)
{
    block->entry = entry;
    block->unit = unit;
    for (struct link **link = &block->links; *link;) {
        /* A thread may still be in abandoned code. The stub stays right for it for ever. */
        if (is_abandoned((*link)->from)) {
            patch_branch((*link)->displacement, block_stub(block));
            *link = (*link)->next;
        } else {
            patch_branch((*link)->displacement, entry);
            link = &(*link)->next;
        }
    }
}
