/* The views of a machine's measured limits. */
#ifndef TARE_RENDER_PEAK_H
#define TARE_RENDER_PEAK_H

#include "render/json.h"
#include "render/report.h"

void peak_text(const struct terminal *terminal, const struct profile *profile,
               const struct report_options *options);
/* Adds its keys to the object that is open. */
void peak_json(struct json *json, const struct peak *peak);
void peak_html(FILE *out, const struct profile *profile, const struct report_options *options);

#endif
