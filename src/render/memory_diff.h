/* What the views of a diff add for two memory profiles. */
#ifndef TARE_RENDER_MEMORY_DIFF_H
#define TARE_RENDER_MEMORY_DIFF_H

#include "explain/diff.h"
#include "render/json.h"

/* NULL unless both profiles have stalls or traffic from the same source. */
const char *memory_diff_headline(struct arena *arena, const struct diff *diff);
/* About diff->stalls.items[index]; NULL from the first that deserves no sentence. */
const char *memory_diff_sentence(struct arena *arena, const struct diff *diff, size_t index,
                                 size_t top);
/* Adds its key, if any, to the object that is open. */
void memory_diff_json(struct json *json, const struct diff *diff, size_t top);

#endif
