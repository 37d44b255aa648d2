/* Emits the program's instructions so that they do the same from within the cache. */
#ifndef TARE_ENGINE_REWRITE_H
#define TARE_ENGINE_REWRITE_H

#include "engine/translate/block.h"

#define UNMARKED 128U /* among mark flags: nothing can stop here */

/* The instruction that is to be emitted next. */
struct cursor {
    const struct node *node;
    unsigned offset;
    unsigned flags;    /* of its mark */
    bool r10_r11_busy; /* they hold the program's values, even if its mark does not say so */
};

/* Any instruction that is not a branch. Moves the cursor on, and returns the end of the copy. */
const uint8_t *rewrite_instruction(struct cursor *cursor, struct shape shape);

/* The same for several in a row, more quickly. */
void rewrite_instructions(struct cursor *cursor, const struct shape *shapes, unsigned count);

/* Only a jcc can be turned round; loop and jrcxz cannot. */
bool can_invert(const struct body *body, struct shape last);

/* Emits all of a branch but its last jump. Unless it is a direct jump, r10 and r11 must have been
 * taken back. For a conditional or direct jump, returns the condition of that jump. A call stops at
 * its host call. Returns and indirect jumps are complete. */
unsigned rewrite_branch(const struct cursor *cursor, struct shape shape);

#endif
