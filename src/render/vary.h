/* The views of what varies, and of what was pinned. */
#ifndef TARE_RENDER_VARY_H
#define TARE_RENDER_VARY_H

#include "render/json.h"
#include "render/report.h"

void vary_text(const struct terminal *terminal, const struct profile *profile,
               const struct report_options *options);
void variation_json(struct json *json, const struct variation *variation);

/* What was pinned, and what the program used that was not. Prints nothing for a plain run. */
void pinning_text(FILE *out, const struct profile *profile);

#endif
