/* The section that holds call stacks, and the inclusive counts that follow from them. */
#include "profile/sections.h"

static void transfer_stacks(struct codec *codec, struct profile *profile)
{
    codec_array(codec, &profile->contexts, 4);
    for (uint32_t i = 0; i < profile->contexts.count; i++) {
        struct profile_context *context = &profile->contexts.items[i];
        uint32_t back = context->parent == PROFILE_NONE ? 0 : i - context->parent;
        codec_below(codec, &back, i + 1ULL);
        if (codec->reading)
            context->parent = back ? i - back : PROFILE_NONE;
        codec_below(codec, &context->function, profile->functions.count);
        codec_u64(codec, &context->calls);
        codec_u64(codec, &context->instructions);
    }
    if (profile->contexts.count)
        array_each (function, &profile->functions)
            codec_u64(codec, &function->inclusive);
}

const struct section stacks_section = {"STAK", .transfer = transfer_stacks};
