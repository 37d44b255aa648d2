#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "profile/profile.h"

void regions_free(struct profile_regions *regions)
{
    array_each (region, &regions->list) {
        array_each (counter, &region->counters)
            array_free(&counter->buckets);
        array_free(&region->counters);
    }
    array_free(&regions->list);
}

bool is_of_regions(const struct profile *profile)
{
    return strcmp(profile->kind, "regions") == 0;
}

const char *pass_kind_name(enum pass_kind kind)
{
    static const char *const names[PASS_KINDS] = {"clean",       "migrations",   "context_switches",
                                                  "page_faults", "multiplexing", "interrupts"};
    return names[kind];
}

struct profile_region *region_named(const struct profile *profile, const char *name)
{
    array_each (region, &profile->regions.list)
        if (strcmp(region->name, name) == 0)
            return region;
    return NULL;
}

struct profile_counter *region_counter(const struct profile_region *region, const char *name)
{
    array_each (counter, &region->counters)
        if (strcmp(counter->name, name) == 0)
            return counter;
    return NULL;
}

uint64_t region_passes(const struct profile_region *region)
{
    uint64_t passes = 0;
    for (enum pass_kind kind = 0; kind < PASS_KINDS; kind++)
        passes += region->passes[kind];
    return passes;
}

bool region_watches_for(const struct profile_region *region, enum pass_kind kind)
{
    bool watched = region->disturbed[kind];
    array_each (counter, &region->counters)
        watched |= !counter->missing &&
                   (kind == PASS_MULTIPLEXED ? counter->source == SOURCE_PMU
                                             : strcmp(counter->name, pass_kind_name(kind)) == 0);
    return watched;
}

const char *counter_missing(const struct profile_region *region,
                            const struct profile_counter *counter)
{
    if (counter->missing || counter_total(counter).passes)
        return counter->missing;
    if (!region_passes(region))
        return "no pass has ended";
    if (region->disturbed[PASS_MULTIPLEXED])
        return "no pass had the counters throughout; name fewer events in TARE_EVENTS, or stop "
               "what else is using them";
    return "the threads that made these passes could not count it; see the warnings";
}

bool counter_is_time(const struct profile_counter *counter)
{
    const char *ending = strstr(counter->name, "seconds");
    return ending && strcmp(ending, "seconds") == 0;
}

double counter_unit(const struct profile_counter *counter)
{
    return counter_is_time(counter) ? (double)NS_PER_SECOND : 1;
}

struct moments counter_total(const struct profile_counter *counter)
{
    struct moments total = {0};
    for (enum pass_kind kind = 0; kind < PASS_KINDS; kind++)
        moments_add(&total, &counter->kinds[kind]);
    return total;
}

uint64_t counter_percentile(const struct profile_counter *counter, unsigned percent)
{
    struct moments total = counter_total(counter);
    unsigned __int128 passes = 0, seen = 0;
    array_each (bucket, &counter->buckets)
        passes += bucket->passes;
    array_each (bucket, &counter->buckets) {
        seen += bucket->passes;
        if (seen * 100 >= passes * percent) {
            unsigned index = (unsigned)bucket->index;
            uint64_t middle = (bucket_start(index) + bucket_start(index + 1)) / 2;
            return MIN(MAX(middle, total.min), total.max);
        }
    }
    return total.max;
}

static void merge_buckets(struct profile_counter *counter, const struct profile_counter *other)
{
    uint64_t passes[REGION_BUCKETS] = {0};
    array_each (bucket, &counter->buckets)
        passes[bucket->index] += bucket->passes;
    array_each (bucket, &other->buckets)
        passes[bucket->index] += bucket->passes;
    counter->buckets.count = 0;
    for (size_t i = 0; i < REGION_BUCKETS; i++)
        if (passes[i])
            array_push(&counter->buckets, (struct histogram_bucket){i, passes[i]});
}

/* A counter covers the passes that it can: figures from a second source are left out. */
static void merge_counter(struct arena *arena, struct profile_region *region,
                          const struct profile_counter *other)
{
    struct profile_counter *counter = region_counter(region, other->name);
    if (!counter) {
        const char *missing = other->missing ? arena_strdup(arena, other->missing) : NULL;
        array_push(&region->counters, (struct profile_counter){arena_strdup(arena, other->name),
                                                               missing, .source = other->source});
        counter = array_last(&region->counters);
    }
    if (other->missing || (!counter->missing && counter->source != other->source))
        return;
    counter->missing = NULL;
    counter->source = other->source;
    for (enum pass_kind kind = 0; kind < PASS_KINDS; kind++)
        moments_add(&counter->kinds[kind], &other->kinds[kind]);
    merge_buckets(counter, other);
}

void regions_merge(struct profile *profile, const struct profile *other)
{
    for (enum region_problem problem = 0; problem < REGION_PROBLEMS; problem++)
        profile->regions.problems[problem] += other->regions.problems[problem];
    array_each (addition, &other->regions.list) {
        struct profile_region *region = region_named(profile, addition->name);
        if (!region) {
            array_push(
                &profile->regions.list,
                (struct profile_region){.name = arena_strdup(&profile->arena, addition->name)});
            region = array_last(&profile->regions.list);
        }
        for (enum pass_kind kind = 0; kind < PASS_KINDS; kind++) {
            region->passes[kind] += addition->passes[kind];
            region->disturbed[kind] += addition->disturbed[kind];
        }
        array_each (counter, &addition->counters)
            merge_counter(&profile->arena, region, counter);
    }
}
