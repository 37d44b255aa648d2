/* The runs and intervals of `tare stat`. */
#include <string.h>

#include "profile/sections.h"

const struct stat_series *stat_series_named(const struct stat_record *record, const char *name)
{
    array_each (series, &record->series)
        if (strcmp(series->name, name) == 0)
            return series;
    return NULL;
}

void stat_record_free(struct stat_record *record)
{
    array_each (series, &record->series) {
        array_free(&series->runs);
        array_free(&series->intervals);
    }
    array_free(&record->series);
    array_free(&record->interval_ends);
}

static void transfer_series(struct codec *codec, struct stat_series *series, size_t intervals)
{
    codec_text(codec, &series->name);
    codec_optional_text(codec, &series->formula);
    codec_optional_text(codec, &series->note);
    codec_array(codec, &series->runs, 1);
    array_each (value, &series->runs)
        codec_real(codec, value);
    codec_array(codec, &series->intervals, 1);
    codec_require(codec, !series->intervals.count || series->intervals.count == intervals);
    array_each (figure, &series->intervals)
        codec_figure(codec, figure);
}

static void transfer(struct codec *codec, struct profile *profile)
{
    struct stat_record *record = &profile->stat;

    if (!codec->reading && !record->runs)
        return;
    codec_u64(codec, &record->runs);
    codec_array(codec, &record->interval_ends, 1);
    array_each (end, &record->interval_ends)
        codec_real(codec, end);
    codec_array(codec, &record->series, 5);
    array_each (series, &record->series)
        transfer_series(codec, series, record->interval_ends.count);
}

const struct section stat_section = {"STAT", .transfer = transfer};
