/* The parts of a diff's views for two sampled runs. They do nothing for other profiles. */
#ifndef TARE_RENDER_SAMPLE_DIFF_H
#define TARE_RENDER_SAMPLE_DIFF_H

#include "explain/diff.h"
#include "render/json.h"
#include "render/terminal.h"

/* Whether they took the same paths, as a sentence in the arena; or NULL. */
const char *sample_diff_headline(struct arena *arena, const struct diff *diff);
void sample_diff_text(const struct terminal *terminal, const struct diff *diff, size_t top);
void sample_diff_json(struct json *json, const struct diff *diff, size_t top);

#endif
