/* The sections that say what was run, where, and with what result. */
#include <limits.h>

#include "profile/sections.h"

static void transfer_head(struct codec *codec, struct profile *profile)
{
    codec_text(codec, &profile->kind);
    codec_texts(codec, &profile->command);
    codec_below(codec, &profile->exit_status, 256);
    codec_below(codec, &profile->signal, 128);
    codec_below(codec, &profile->partial, 2);
    codec_texts(codec, &profile->warnings);
    codec_array(codec, &profile->facts, 2);
    array_each (fact, &profile->facts) {
        codec_text(codec, &fact->name);
        codec_text(codec, &fact->value);
    }
    codec_array(codec, &profile->environment, 2);
    array_each (variable, &profile->environment) {
        codec_text(codec, &variable->name);
        codec_below(codec, &variable->value_hash, UINT16_MAX + 1);
    }
}

static void transfer_totals(struct codec *codec, struct profile *profile)
{
    codec_array(codec, &profile->totals, 2);
    array_each (total, &profile->totals) {
        codec_text(codec, &total->name);
        codec_figure(codec, &total->figure);
    }
}

static void transfer_threads(struct codec *codec, struct profile *profile)
{
    codec_array(codec, &profile->threads, 3);
    array_each (thread, &profile->threads) {
        codec_below(codec, &thread->pid, INT_MAX);
        codec_below(codec, &thread->tid, INT_MAX);
        codec_u64(codec, &thread->instructions);
    }
}

const struct section head_section = {"HEAD", .transfer = transfer_head};
const struct section totals_section = {"TOTL", .transfer = transfer_totals};
const struct section threads_section = {"THRD", .transfer = transfer_threads};
