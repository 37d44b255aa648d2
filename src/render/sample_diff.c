#include "render/sample_diff.h"

#include <sys/param.h>

#include "render/sample_data.h"
#include "render/table.h"
#include "render/text.h"

static struct number_text share_on(const struct diff *diff, const struct diff_sampled *row,
                                   enum side side)
{
    return percentage(row->weights[side], diff->profiles[side]->sampling.weight);
}

static size_t listed(const struct diff *diff, size_t top)
{
    return top ? MIN(top, diff->sampled.count) : diff->sampled.count;
}

const char *sample_diff_headline(struct arena *arena, const struct diff *diff)
{
    if (!diff->sampled.count)
        return NULL;
    array_each (row, &diff->sampled)
        if (!row->within_noise)
            return arena_printf(
                arena,
                "The runs differ beyond the sampling error: %s went from %s to %s of the samples.",
                row->name, share_on(diff, row, OLD).text, share_on(diff, row, NEW).text);
    return arena_printf(
        arena,
        "Every function has the same share in both runs, within the error of %s and %s samples.",
        grouped(diff->profiles[OLD]->sampling.samples).text,
        grouped(diff->profiles[NEW]->sampling.samples).text);
}

void sample_diff_text(const struct terminal *terminal, const struct diff *diff, size_t top)
{
    static const struct column columns[] = {
        {"old share", COLUMN_NUMBER},
        {"new share", COLUMN_NUMBER},
        {"points", COLUMN_NUMBER | COLUMN_OPTIONAL},
        {"change", COLUMN_TEXT},
        {"function", COLUMN_TEXT},
        {"module", COLUMN_TEXT | COLUMN_OPTIONAL},
    };
    if (!diff->sampled.count)
        return;
    struct table table = {columns, LENGTH(columns), .cells = {0}};
    for (size_t i = 0; i < listed(diff, top); i++) {
        const struct diff_sampled *row = &diff->sampled.items[i];
        table_add(&table, share_on(diff, row, OLD).text);
        table_add(&table, share_on(diff, row, NEW).text);
        table_add(&table, arena_printf(&table.arena, "%+.1f", 100 * row->share_change));
        table_add(&table, row->within_noise ? "noise" : "real");
        table_add(&table, row->name);
        table_add(&table, row->module);
    }
    fputc('\n', terminal->out);
    table_finish(&table, terminal);
}

void sample_diff_json(struct json *json, const struct diff *diff, size_t top)
{
    if (!diff->sampled.count || diff->functions.count)
        return;
    json_begin_array(json, "functions");
    for (size_t i = 0; i < listed(diff, top); i++) {
        const struct diff_sampled *row = &diff->sampled.items[i];
        json_begin_object(json, NULL);
        json_text(json, "id", row->id);
        json_text(json, "name", row->name);
        json_text(json, "module", row->module);
        for (enum side side = OLD; side < SIDES; side++) {
            json_begin_object(json, diff_side_name(side));
            samples_json(json, &diff->profiles[side]->sampling, row->samples[side],
                         row->weights[side]);
            json_end_object(json);
        }
        json_double(json, "share_change", row->share_change);
        json_bool(json, "within_noise", row->within_noise);
        json_end_object(json);
    }
    json_end_array(json);
}
