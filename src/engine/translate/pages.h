/* Keeps translations from going stale. Code in memory that the program can write checks its own
 * bytes in the first tier. To enter the second, its page is guarded: made read-only behind the
 * program's back, until the next write. */
#ifndef TARE_ENGINE_PAGES_H
#define TARE_ENGINE_PAGES_H

#include "engine/translate/block.h"

void pages_reset(void);
void pages_add(struct body *body);

/* Forgets the code in a range, and lifts its guards. */
void pages_invalidate(uint64_t start, uint64_t end);
void body_invalidate(struct body *body);

/* How often its pages were written while guarded, or -1 if they cannot be guarded. */
int pages_rewrites(const struct body *body);

/* False if the body turns out to be stale, or cannot be guarded after all. */
bool pages_guard(struct body *body);

/* Lifts the guards in a range. Returns whether there were any. */
bool pages_unguard(uint64_t start, uint64_t end);

/* Lifts every guard without looking at the cache, which a forked child does not have. */
void pages_drop_guards(void);

/* Whether a write here can have faulted only because of a guard. */
bool pages_could_be_guarded(uint64_t address);

extern _Atomic unsigned guarded_page_count;

#endif
