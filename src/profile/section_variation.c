/* The section that says how a count differs between runs. */
#include "profile/sections.h"

static void transfer_range(struct codec *codec, uint64_t *min, uint64_t *max)
{
    codec_u64(codec, min);
    codec_u64(codec, max);
    codec_require(codec, *min <= *max);
}

static void transfer_spread(struct codec *codec, struct count_range *spread)
{
    codec_u64(codec, &spread->runs);
    transfer_range(codec, &spread->min, &spread->max);
}

static void transfer_function(struct codec *codec, struct varying_function *function,
                              size_t function_count)
{
    codec_text(codec, &function->id);
    codec_text(codec, &function->name);
    codec_text(codec, &function->module);
    codec_optional_index(codec, &function->function, function_count);
    transfer_range(codec, &function->min, &function->max);
    codec_below(codec, &function->cause, VARY_CAUSE_LIMIT);
}

static void transfer_line(struct codec *codec, struct varying_line *line, size_t function_count)
{
    codec_below(codec, &line->function, function_count);
    codec_text(codec, &line->file);
    codec_u32(codec, &line->line);
    codec_optional_text(codec, &line->text);
    transfer_range(codec, &line->min, &line->max);
}

static void transfer_variation(struct codec *codec, struct profile *profile)
{
    struct variation *variation = &profile->variation;
    if (!codec->reading && !variation->total.runs)
        return;
    transfer_spread(codec, &variation->total);
    transfer_spread(codec, &variation->repeatable);
    transfer_spread(codec, &variation->with_pid);
    codec_array(codec, &variation->causes, 1);
    array_each (cause, &variation->causes) {
        codec_below(codec, cause, VARY_CAUSE_LIMIT);
        codec_require(codec, *cause != VARY_UNKNOWN);
    }
    codec_array(codec, &variation->functions, 7);
    array_each (function, &variation->functions)
        transfer_function(codec, function, profile->functions.count);
    codec_array(codec, &variation->lines, 6);
    array_each (line, &variation->lines)
        transfer_line(codec, line, variation->functions.count);
}

const struct section variation_section = {"VARY", .transfer = transfer_variation};
