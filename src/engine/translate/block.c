#include "engine/translate/block.h"

#include "engine/translate/emit.h"
#include "engine/translate/returns.h"
#include "engine/translate/unit.h"

#define BUCKET_BITS 17

/* Most searches are for new blocks. The filter spares them a walk through memory that is cold. */
struct bucket {
    uint32_t first : 25; /* a heap reference, without its three zeroes */
    uint32_t filter : 7;
};

static struct bucket *buckets;

void blocks_reset(void)
{
    buckets = heap_allocate(sizeof *buckets << BUCKET_BITS);
}

/* Neighbouring blocks get neighbouring buckets, which are then likely to be in the cache. */
static struct bucket *bucket_of(uint64_t address)
{
    return &buckets[((address >> 4) + (address >> 21) * 40503) % (1U << BUCKET_BITS)];
}

void block_prefetch(uint64_t address)
{
    __builtin_prefetch((const void *)address);
    __builtin_prefetch((const void *)(address + 64));
    __builtin_prefetch(bucket_of(address));
}

static unsigned filter_bit(uint64_t address)
{
    return 1U << (uint32_t)address % 7;
}

struct block *block_find(uint64_t address)
{
    const struct bucket *bucket = bucket_of(address);

    if (!(bucket->filter & filter_bit(address)))
        return NULL;
    for (uint32_t reference = bucket->first * 8U; reference;) {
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
    struct bucket *bucket = bucket_of(address);
    struct area *previous;

    if (block)
        return block;
    block = heap_allocate(sizeof *block);
    block->address = address;
    block->next = bucket->first * 8U;
    *bucket = (struct bucket){heap_reference(block) / 8 & 0x1ffffffU,
                              (bucket->filter | filter_bit(address)) & 0x7fU};
    previous = emit_into(&cache.cold);
    block->entry = out;
    block->stub = (uint32_t)(out - cache.start);
    emit_exit(heap_reference(block) | EXIT_TO_BLOCK);
    emit_into(previous);
    return block;
}

/* Unless its unit has a call entry, calls to a block go through one that is made on demand. */
static const uint8_t *call_entry_of(const struct block *block)
{
    return block->has_call_entry ? block->entry - CALL_ENTRY_SIZE : cache.start + block->call_stub;
}

void block_expect_calls(struct block *block)
{
    struct area *previous;

    if (block->call_stub)
        return;
    previous = emit_into(&cache.cold);
    block->call_stub = (uint32_t)(out - cache.start);
    emit_call_entry();
    emit_link(CONDITION_ALWAYS, block, NULL);
    emit_into(previous);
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

        /* A thread may still be in abandoned code. The stubs stay right for it for ever. */
        if (is_abandoned(link)) {
            patch_branch(cache.start + link->displacement,
                         cache.start + (link->is_call ? block->call_stub : block->stub));
            *reference = link->next;
        } else {
            patch_branch(cache.start + link->displacement,
                         link->is_call ? call_entry_of(block) : entry);
            reference = &link->next;
        }
    }
}
