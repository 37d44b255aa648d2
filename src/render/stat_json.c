#include "render/stat.h"

static void write_series(struct json *json, const struct stat_series *series)
{
    json_begin_object(json, series->name);
    if (series->formula)
        json_text(json, "formula", series->formula);
    if (series->note)
        json_text(json, "note", series->note);
    json_begin_array(json, "values");
    array_each (value, &series->runs)
        json_double(json, NULL, *value);
    json_end_array(json);
    json_end_object(json);
}

static void write_intervals(struct json *json, const struct stat_record *record)
{
    json_begin_array(json, "intervals");
    for (size_t i = 0; i < record->interval_ends.count; i++) {
        json_begin_object(json, NULL);
        json_double(json, "start", i ? record->interval_ends.items[i - 1] : 0);
        json_double(json, "end", record->interval_ends.items[i]);
        json_begin_object(json, "totals");
        array_each (series, &record->series)
            if (series->intervals.count)
                json_figure(json, series->name, &series->intervals.items[i]);
        json_end_object(json);
        json_end_object(json);
    }
    json_end_array(json);
}

void stat_json(struct json *json, const struct stat_record *record)
{
    json_count(json, "runs", record->runs);
    json_begin_object(json, "series");
    array_each (series, &record->series)
        if (series->runs.count)
            write_series(json, series);
    json_end_object(json);
    if (record->interval_ends.count)
        write_intervals(json, record);
}
