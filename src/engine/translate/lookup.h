/* Indirect jumps. They go through a table, by the target's low 16 bits, to a pad that checks the
 * whole address. Between the two, r11 has the target, and rcx is borrowed. */
#ifndef TARE_ENGINE_LOOKUP_H
#define TARE_ENGINE_LOOKUP_H

#include "engine/translate/block.h"

/* Places the table in the low 2 GiB, and returns the first address above it. */
uint64_t lookup_create(void);
void lookup_reset(void);
bool lookup_memory_overlaps(uint64_t start, uint64_t end);

void emit_jump_lookup(void);

/* rcx = r11 - value. A cmp would lose flags that the true target may need. Returns the place of
 * the constant's top byte. */
uint8_t *emit_difference(uint64_t value);

/* A pad that falls into the block's code. Nothing may fall into it, and it takes no jumps until
 * pad_publish. */
struct pad *emit_pad(struct block *block);
void pad_publish(struct pad *pad);
void pad_withdraw(struct pad *pad);

/* Makes sure that lookups of the block succeed. */
void lookup_add(struct block *block);

#endif
