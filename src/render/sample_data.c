#include "render/sample_data.h"

#include "profile/ranking.h"
#include "profile/sampling.h"

void samples_json(struct json *json, const struct profile_sampling *sampling, uint64_t samples,
                  uint64_t weight)
{
    struct figure share = sampling_share(sampling, weight);
    json_count(json, "samples", samples);
    if (sampling->measures_time)
        json_double(json, "seconds", sampling_seconds(sampling, weight).value);
    else
        json_count(json, "events", weight);
    json_figure(json, "share", &share);
}

void samples_csv(struct csv *csv, const struct profile *profile, size_t top)
{
    const struct profile_sampling *sampling = &profile->sampling;
    csv_headings(csv, (const char *const[]){"name", "module", "file",
                                            sampling->measures_time ? "seconds" : "events", "share",
                                            "share_low", "share_high", "samples", "id", NULL});
    rank_array ranks = rank_functions(profile, top);
    array_each (rank, &ranks) {
        const struct profile_function *function = &profile->functions.items[rank->index];
        struct figure share = sampling_share(sampling, function->sample_weight);
        csv_text(csv, function->name);
        csv_text(csv, profile_module_name(&profile->modules.items[function->module]));
        csv_text(csv, function->file);
        if (sampling->measures_time)
            csv_double(csv, sampling_seconds(sampling, function->sample_weight).value);
        else
            csv_count(csv, function->sample_weight);
        csv_double(csv, share.value);
        csv_double(csv, share.low);
        csv_double(csv, share.high);
        csv_count(csv, function->samples);
        csv_text(csv, function->id);
        csv_end_row(csv);
    }
    array_free(&ranks);
}
