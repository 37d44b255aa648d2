/* The section that says where samples fell. */
#include "profile/sampling.h"
#include "profile/sections.h"

static void transfer_samples(struct codec *codec, struct profile *profile)
{
    struct profile_sampling *sampling = &profile->sampling;
    if (!codec->reading && !sampling->event)
        return;
    codec_text(codec, &sampling->event);
    codec_below(codec, &sampling->measures_time, 2);
    codec_real(codec, &sampling->seconds);
    codec_real(codec, &sampling->effective_samples);
    codec_array(codec, &sampling->sites, 4);
    array_each (site, &sampling->sites) {
        codec_below(codec, &site->function, profile->functions.count);
        codec_u64(codec, &site->address);
        codec_u64(codec, &site->samples);
        codec_u64(codec, &site->weight);
    }
    if (!codec->reading || codec->damaged)
        return;
    array_each (site, &sampling->sites)
        site->module = profile->functions.items[site->function].module;
    sampling_add_up(profile);
}

const struct section samples_section = {"SAMP", .transfer = transfer_samples};
