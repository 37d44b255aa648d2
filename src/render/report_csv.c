#include "profile/ranking.h"
#include "render/csv.h"
#include "render/memory.h"
#include "render/regions.h"
#include "render/report.h"
#include "render/sample_data.h"

static void write_functions(struct csv *csv, const struct profile *profile, size_t top)
{
    const char *inclusive = profile->contexts.count ? "inclusive" : NULL;
    csv_headings(csv, (const char *const[]){"name", "module", "file", "calls", "instructions",
                                            "rep_iterations", "id", inclusive, NULL});
    rank_array ranks = rank_functions(profile, top);
    array_each (rank, &ranks) {
        const struct profile_function *function = &profile->functions.items[rank->index];
        csv_text(csv, function->name);
        csv_text(csv, profile_module_name(&profile->modules.items[function->module]));
        csv_text(csv, function->file);
        if (function->flags & FUNCTION_CALLS_UNKNOWN)
            csv_text(csv, NULL);
        else
            csv_count(csv, function->calls);
        csv_count(csv, function->instructions);
        csv_count(csv, function->rep_iterations);
        csv_text(csv, function->id);
        if (inclusive)
            csv_count(csv, function->inclusive);
        csv_end_row(csv);
    }
    array_free(&ranks);
}

static void write_totals(struct csv *csv, const struct profile *profile)
{
    csv_headings(csv, (const char *const[]){"name", "value", "source", "missing", NULL});
    array_each (total, &profile->totals) {
        const struct figure *figure = &total->figure;
        csv_text(csv, total->name);
        if (figure->missing)
            csv_text(csv, NULL);
        else if (figure->is_count)
            csv_count(csv, figure->count);
        else
            csv_double(csv, figure->value);
        csv_text(csv, figure->missing ? NULL : figure_source_name(figure->source));
        csv_text(csv, figure->missing);
        csv_end_row(csv);
    }
}

void report_csv(FILE *out, const struct profile *profile, const struct report_options *options)
{
    struct csv csv = {.out = out};
    if (profile->memory.functions.count)
        memory_csv(&csv, profile, options->top);
    else if (profile->sampling.event)
        samples_csv(&csv, profile, options->top);
    else if (profile->functions.count)
        write_functions(&csv, profile, options->top);
    else if (is_of_regions(profile))
        regions_csv(&csv, profile);
    else
        write_totals(&csv, profile);
}
