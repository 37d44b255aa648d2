/* Indirect jumps and returns. They go through a table, by the target's low 16 bits, to a pad that
 * checks the whole address. Between the two, r11 has the target, and rcx is borrowed. */
#ifndef TARE_ENGINE_LOOKUP_H
#define TARE_ENGINE_LOOKUP_H

#include "engine/translate/block.h"

/* Returns have pads of their own, straight after each call, where the processor predicts them. */
enum lookup_kind {
    LOOKUP_JUMP,
    LOOKUP_RETURN,
    LOOKUP_KINDS
};

/* Places the tables in the low 2 GiB, and returns the first address above them. */
uint64_t lookup_create(void);
void lookup_reset(void);
bool lookup_memory_overlaps(uint64_t start, uint64_t end);

void emit_jump_lookup(void);

/* Loads the pad's address into rcx. */
void emit_return_lookup(void);

/* A pad that falls into the block's code. Unless `after_call`, nothing may fall into it. It takes
 * no jumps until pad_publish. */
struct pad *emit_pad(struct block *block, enum lookup_kind kind, bool after_call);
void pad_publish(struct pad *pad);
void pad_offer(struct pad *pad); /* publishes it last, and only if its block has no other */
void pad_withdraw(struct pad *pad);

/* Makes sure that lookups of the block succeed. */
void lookup_add(struct block *block, enum lookup_kind kind);

#endif
