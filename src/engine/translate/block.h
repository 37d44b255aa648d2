/* Blocks: the places that control goes to, the code found there, and the branches that lead there.
 */
#ifndef TARE_ENGINE_BLOCK_H
#define TARE_ENGINE_BLOCK_H

#include "engine/translate/cache.h"
#include "engine/translate/shape.h"
#include "engine/translate/tally.h"

#define MAX_BLOCK_INSTRUCTIONS 64U
#define MAX_BLOCK_BYTES 272U

/* An address in the program. It outlives the code that is there. */
struct block {
    uint64_t address;
    const uint8_t *entry; /* where to run it: a unit, its body's code, or its stub */
    struct body *body;
    struct unit *unit;  /* the one that `entry` is in */
    uint32_t links;     /* a heap reference to the first branch that leads here */
    uint32_t stub;      /* from the start of the cache; it exits to the engine */
    uint32_t call_stub; /* likewise, or 0 if nothing calls it directly */
    uint32_t next;      /* in the hash table */
    uint16_t in_region; /* its index there plus one, while a region is being built */
    bool jumped_to;
    bool has_call_entry; /* just before `entry` */
};

/* One emitted copy of a body. */
struct node {
    struct body *body;
    struct unit *unit; /* NULL in the first tier */
    struct stop *stops;
};

/* The instructions that were at a block's address when it was read. */
struct body {
    struct node node;
    struct block *block;
    struct block_entry *entry;
    const uint8_t *code; /* in the first tier; NULL if the engine carries it out */
    struct body *next_on_page;
    struct history *history;   /* once it is warm */
    const struct place *place; /* if call stacks are followed */
    uint32_t taken, next; /* heap references to the blocks at its target and at its end, or 0 */
    uint32_t number;
    uint8_t operation;
    bool changeable;  /* its memory can be written without a system call */
    bool restartable; /* part of an rseq critical section */
    bool wants_r10_r11;
    bool dead;
};

struct link {
    uint32_t displacement : 31; /* from the start of the cache */
    uint32_t is_call : 1;
    uint32_t from, next; /* heap references to a node and a link, or 0 */
};

/* A body's instructions. */
struct listing {
    unsigned count;
    struct shape shapes[MAX_BLOCK_INSTRUCTIONS];
};

void blocks_reset(void);
struct block *block_find(uint64_t address);
struct block *block_at(uint64_t address);

/* Has the processor fetch what looking up or translating a block near there will need. */
void block_prefetch(uint64_t address);

/* Before code that calls the block directly is emitted. */
void block_expect_calls(struct block *block);

/* Emits a branch that follows the block wherever its entry moves. */
void emit_link(unsigned condition, struct block *target, const struct node *from);
void block_move_entry(struct block *block, const uint8_t *entry, struct unit *unit,
                      bool has_call_entry);

static inline const uint8_t *block_stub(const struct block *block)
{
    return cache.start + block->stub;
}

static inline uint64_t body_end(const struct body *body)
{
    return body->block->address + body->entry->size.bytes;
}

static inline struct amounts body_amounts(const struct body *body)
{
    return amounts_of(body->entry->size, body->entry->ending);
}

static inline bool is_branch(enum operation operation)
{
    return (operation != OP_PLAIN && operation <= OP_RETURN) || operation == OP_TRANSACTION;
}

static inline bool has_target(const struct body *body)
{
    return body->operation == OP_CONDITIONAL || body->operation == OP_JUMP ||
           body->operation == OP_CALL || body->operation == OP_TRANSACTION;
}

static inline bool can_fall(const struct body *body)
{
    return body->operation == OP_CONDITIONAL || !is_branch(body->operation);
}

static inline bool is_call(const struct body *body)
{
    return body->operation == OP_CALL || body->operation == OP_INDIRECT_CALL;
}

#endif
