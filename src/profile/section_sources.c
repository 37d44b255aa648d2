/* The sections of one module that comparisons need: its source text and its fixed addresses. */
#include "profile/sections.h"

static void transfer_sources(struct codec *codec, struct profile *profile, uint32_t index)
{
    struct profile_module *module = &profile->modules.items[index];
    if (!codec->reading && !module->sources.count)
        return;
    uint64_t key = 0;
    codec_array(codec, &module->sources, 2);
    array_each (source, &module->sources) {
        codec_ascending(codec, &source->key, &key);
        codec_text(codec, &source->text);
    }
}

static void transfer_fixed_addresses(struct codec *codec, struct profile *profile, uint32_t index)
{
    struct profile_module *module = &profile->modules.items[index];
    if (!codec->reading && !module->fixed_end)
        return;
    codec_u64(codec, &module->fixed_start);
    codec_u64(codec, &module->fixed_end);
}

const struct section sources_section = {"TEXT", .transfer_module = transfer_sources};
const struct section fixed_section = {"FIXD", .transfer_module = transfer_fixed_addresses};
