/* The section for libtare's regions. libtare's own record ends in the same bytes. */
#include "profile/sections.h"

_Static_assert((int)REGION_SOURCE_EXACT == SOURCE_EXACT && (int)REGION_SOURCE_PMU == SOURCE_PMU &&
                   (int)REGION_SOURCE_KERNEL == SOURCE_KERNEL &&
                   (int)REGION_SOURCE_CLOCK == SOURCE_CLOCK,
               "libtare names sources as profiles do");

static void transfer_moments(struct codec *codec, struct moments *moments)
{
    codec_u64(codec, &moments->passes);
    if (!moments->passes)
        return;
    codec_u64(codec, &moments->sum);
    codec_u64(codec, &moments->min);
    codec_u64(codec, &moments->max);
    codec_real(codec, &moments->squares);
}

static void transfer_counter(struct codec *codec, struct profile_counter *counter)
{
    codec_text(codec, &counter->name);
    codec_optional_text(codec, &counter->missing);
    if (counter->missing)
        return;
    codec_below(codec, &counter->source, SOURCE_LIMIT);
    for (enum pass_kind kind = 0; kind < PASS_KINDS; kind++)
        transfer_moments(codec, &counter->kinds[kind]);
    uint64_t previous = 0;
    codec_array(codec, &counter->buckets, 2);
    array_each (bucket, &counter->buckets) {
        codec_ascending(codec, &bucket->index, &previous);
        codec_require(codec, bucket->index < REGION_BUCKETS);
        codec_u64(codec, &bucket->passes);
    }
}

static void transfer_problems(struct codec *codec, uint64_t *problems)
{
    size_t count = codec_length(codec, codec->reading ? 0 : REGION_PROBLEMS, 1);
    uint64_t from_a_later_tare = 0;
    for (size_t i = 0; i < count; i++)
        codec_u64(codec, i < REGION_PROBLEMS ? &problems[i] : &from_a_later_tare);
}

static bool is_empty(const struct profile_regions *regions)
{
    uint64_t any = regions->list.count;
    for (size_t i = 0; i < REGION_PROBLEMS; i++)
        any |= regions->problems[i];
    return !any;
}

static void transfer_regions(struct codec *codec, struct profile *profile)
{
    struct profile_regions *regions = &profile->regions;
    if (!codec->reading && is_empty(regions))
        return;
    codec_require(codec, !regions->list.count);
    transfer_problems(codec, regions->problems);
    codec_array(codec, &regions->list, 2 + 2 * PASS_KINDS);
    array_each (region, &regions->list) {
        codec_text(codec, &region->name);
        for (enum pass_kind kind = 0; kind < PASS_KINDS; kind++) {
            codec_u64(codec, &region->passes[kind]);
            codec_u64(codec, &region->disturbed[kind]);
        }
        codec_array(codec, &region->counters, 2);
        array_each (counter, &region->counters)
            transfer_counter(codec, counter);
    }
}

const struct section regions_section = {"REGN", .transfer = transfer_regions};

bool regions_decode(struct profile *profile, const byte_array *body)
{
    static const char *const facts[] = {"disturbances_by", "events_by"};
    if (!body->count)
        return false;
    struct codec codec = {.reading = true,
                          .next = body->items,
                          .end = body->items + body->count,
                          .arena = &profile->arena};
    profile->kind = "regions";
    codec_texts(&codec, &profile->command);
    for (size_t i = 0; i < LENGTH(facts); i++) {
        const char *value = NULL;
        codec_text(&codec, &value);
        if (value && *value)
            profile_set_fact(profile, facts[i], value);
    }
    transfer_regions(&codec, profile);
    return !codec.damaged;
}
