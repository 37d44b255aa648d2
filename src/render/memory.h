/* The views of a memory profile. */
#ifndef TARE_RENDER_MEMORY_H
#define TARE_RENDER_MEMORY_H

#include "profile/ranking.h"
#include "render/csv.h"
#include "render/json.h"
#include "render/report.h"

void memory_text(const struct terminal *terminal, const struct profile *profile,
                 const struct report_options *options);
void memory_html(FILE *out, const struct profile *profile, const struct report_options *options);
void memory_csv(struct csv *csv, const struct profile *profile, size_t top);
/* These two add keys to the object that is open. */
void memory_json(struct json *json, const struct profile *profile);
void memory_cost_json(struct json *json, const struct memory_use *use,
                      const struct memory_cost *cost);

/* The first `top` of the functions that stalled or moved anything, or all for 0. */
rank_array memory_ranks(const struct profile *profile, size_t top);

/* Sentences, in the arena. They hold users' names as they are, so each view must escape them. */
const char *memory_answer(struct arena *arena, const struct profile *profile);
const char *memory_method(const struct profile *profile);
/* "k.c:58" */
const char *memory_line_name(struct arena *arena, const struct memory_line *line);
/* "61 to 80", or "" */
const char *stall_range_text(struct arena *arena, const struct figure *stall);

#endif
