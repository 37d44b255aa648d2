/* The views of what `tare stat` measured. */
#ifndef TARE_RENDER_STAT_H
#define TARE_RENDER_STAT_H

#include "explain/diff.h"
#include "render/json.h"
#include "render/report.h"

void stat_text(const struct terminal *terminal, const struct profile *profile,
               const struct report_options *options);
/* One row of the time series, after the headings if it is the first. */
void stat_interval_text(FILE *out, const struct profile *profile, size_t interval);
/* The keys "runs", "series" and "intervals" of a report. */
void stat_json(struct json *json, const struct stat_record *record);
/* NULL unless both profiles are of `tare stat`. */
const char *stat_diff_headline(struct arena *arena, const struct diff *diff);

#endif
