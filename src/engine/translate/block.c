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
    emit_call_entry();
    block->has_call_entry = true;
    block->entry = out;
    block->stub = (uint32_t)(out - cache.start);
    emit_exit(heap_reference(block) | EXIT_TO_BLOCK);
    emit_into(previous);
    return block;
}

/* Where a call to the block goes: to its first tier, if its unit was not made for calls. */
static const uint8_t *call_entry_of(const struct block *block)
{
    return (block->has_call_entry ? block->entry : block->body->code) - CALL_ENTRY_SIZE;
}

void emit_link(unsigned condition, struct block *target, const struct node *from)
{
    struct link *link = heap_allocate(sizeof *link);
    bool is_call = condition == CONDITION_CALL;
    const uint8_t *displacement =
        emit_shared_branch(condition, is_call ? call_entry_of(target) : target->entry);

    *link = (struct link){(uint32_t)(displacement - cache.start) & 0x7fffffffU, is_call,
                          from ? heap_reference(from) : 0, target->links};
    target->links = heap_reference(link);
    target->called |= is_call;
}

static bool is_abandoned(const struct link *link)
{
    const struct node *node = heap_object(link->from);

    return link->from && (node->unit ? node->unit->retired : node->body->dead);
}

void block_move_entry(struct block *block, const uint8_t *entry, struct unit *unit,
                      bool has_call_entry)
{
    block->entry = entry;
    block->unit = unit;
    block->has_call_entry = has_call_entry;
    for (uint32_t *reference = &block->links; *reference;) {
        struct link *link = heap_object(*reference);

        /* A thread may still be in abandoned code. The stub stays right for it for ever. */
        if (is_abandoned(link)) {
            patch_branch(cache.start + link->displacement,
                         block_stub(block) - (link->is_call ? CALL_ENTRY_SIZE : 0));
            *reference = link->next;
        } else {
            patch_branch(cache.start + link->displacement,
                         link->is_call ? call_entry_of(block) : entry);
            reference = &link->next;
        }
    }
}
