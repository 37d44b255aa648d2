/* The views of libtare's regions, in a profile of any kind. */
#ifndef TARE_RENDER_REGIONS_H
#define TARE_RENDER_REGIONS_H

#include "render/csv.h"
#include "render/json.h"
#include "render/report.h"
#include "render/text.h"

void regions_text(const struct terminal *terminal, const struct profile *profile,
                  const struct report_options *options);
/* Adds "regions" and "problems" to the open object. */
void regions_json(struct json *json, const struct profile *profile);
void regions_csv(struct csv *csv, const struct profile *profile);

/* The Prometheus text format, for the profiles of live processes. */
void regions_prometheus(FILE *out, const struct profile *profiles, size_t count);

/* Nanoseconds as "12.3 us" if `is_time`, and otherwise a count or a mean of counts. */
struct number_text counter_value_text(double value, bool is_time);
/* "Of the spread in seconds, context switches explain 97% ...", in the arena. */
const char *spread_sentence(struct arena *arena, const struct profile_counter *counter);

#endif
