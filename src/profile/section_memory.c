/* The section that holds stalls and traffic by function, line and time. */
#include "profile/sections.h"

static void transfer_cost(struct codec *codec, struct memory_cost *cost)
{
    codec_figure(codec, &cost->stall);
    codec_real(codec, &cost->stalled_seconds);
    codec_u64(codec, &cost->read_bytes);
    codec_u64(codec, &cost->write_bytes);
}

static void transfer_memory(struct codec *codec, struct profile *profile)
{
    struct memory_use *use = &profile->memory;
    if (!codec->reading && !use->measured)
        return;
    codec_below(codec, &use->measured, 2);
    codec_below(codec, &use->modelled, 2);
    codec_below(codec, &use->verdict, VERDICT_LIMIT);
    codec_below(codec, &use->scope, TRAFFIC_SCOPE_LIMIT);
    codec_real(codec, &use->peak);
    codec_u32(codec, &use->peak_threads);
    codec_array(codec, &use->functions, 4);
    codec_require(codec, !use->functions.count || use->functions.count == profile->functions.count);
    array_each (cost, &use->functions)
        transfer_cost(codec, cost);
    codec_array(codec, &use->lines, 7);
    array_each (line, &use->lines) {
        codec_below(codec, &line->function, use->functions.count);
        codec_text(codec, &line->file);
        codec_u32(codec, &line->line);
        transfer_cost(codec, &line->cost);
    }
    codec_array(codec, &use->intervals, 4);
    array_each (interval, &use->intervals) {
        codec_real(codec, &interval->start);
        codec_real(codec, &interval->end);
        codec_figure(codec, &interval->stall);
        codec_figure(codec, &interval->bandwidth);
    }
}

const struct section memory_section = {"MEMO", .transfer = transfer_memory};
