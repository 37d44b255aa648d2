/* The section that holds the machine's measured limits. */
#include "profile/sections.h"

static void transfer_peak(struct codec *codec, struct profile *profile)
{
    struct peak *peak = &profile->peak;
    if (!codec->reading && !peak->latency.count)
        return;
    codec_array(codec, &peak->bandwidth, 8);
    array_each (row, &peak->bandwidth) {
        codec_below(codec, &row->kernel, PEAK_KERNEL_LIMIT);
        codec_below(codec, &row->non_temporal, 2);
        codec_u32(codec, &row->threads);
        codec_u32(codec, &row->vector_bytes);
        codec_u64(codec, &row->working_set);
        codec_real(codec, &row->best);
        codec_real(codec, &row->median);
        codec_real(codec, &row->worst);
    }
    codec_array(codec, &peak->latency, 2);
    array_each (point, &peak->latency) {
        codec_u64(codec, &point->bytes);
        codec_real(codec, &point->seconds);
    }
    codec_array(codec, &peak->caches, 3);
    array_each (cache, &peak->caches) {
        codec_u64(codec, &cache->bytes);
        codec_u64(codec, &cache->stated_bytes);
        codec_real(codec, &cache->seconds);
    }
    codec_real(codec, &peak->memory_seconds);
}

const struct section peak_section = {"PEAK", .transfer = transfer_peak};
