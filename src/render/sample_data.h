/* Samples for scripts and spreadsheets. */
#ifndef TARE_RENDER_SAMPLE_DATA_H
#define TARE_RENDER_SAMPLE_DATA_H

#include "render/csv.h"
#include "render/json.h"

/* Adds the keys for some samples, such as a function's, to the object that is open. */
void samples_json(struct json *json, const struct profile_sampling *sampling, uint64_t samples,
                  uint64_t weight);
void samples_csv(struct csv *csv, const struct profile *profile, size_t top);

#endif
