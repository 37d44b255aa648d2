/* Reads the program's code into bodies, and describes them in the record. */
#ifndef TARE_ENGINE_BODY_H
#define TARE_ENGINE_BODY_H

#include "engine/translate/block.h"

void bodies_reset(void);

/* Gives the block a body, unless its first instruction cannot run: listing->shapes[0] says why. */
struct body *body_read(struct block *block, struct listing *listing);

void body_list(const struct body *body, struct listing *listing);

/* The size of the instructions before `offset`. Its bytes differ if no instruction starts there. */
struct run_size body_prefix_size(const struct body *body, unsigned offset);

/* A new body of the same block, with only the first instructions. */
struct body *body_shortened(const struct body *body, struct run_size size);

bool body_is_current(const struct body *body);

/* Notes where each PLT stub's slot points now. Call it before code goes away. */
void bodies_note_slots(void);

#endif
