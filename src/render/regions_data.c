/* Regions as JSON and CSV. */
#include "explain/region_spread.h"
#include "render/regions.h"

static const char *const statistic_names[] = {"sum", "min", "max", "p50", "p90", "p99"};

struct statistics {
    uint64_t values[LENGTH(statistic_names)];
};

static struct statistics statistics_of(const struct profile_counter *counter)
{
    struct moments total = counter_total(counter);
    return (struct statistics){{total.sum, total.min, total.max, counter_percentile(counter, 50),
                                counter_percentile(counter, 90), counter_percentile(counter, 99)}};
}

static void write_value(struct json *json, const char *key, const struct profile_counter *counter,
                        uint64_t value)
{
    if (counter_is_time(counter))
        json_double(json, key, (double)value / counter_unit(counter));
    else
        json_count(json, key, value);
}

static void write_kinds(struct json *json, const struct profile_counter *counter)
{
    struct spread_shares spread = counter_spread(counter);
    json_begin_object(json, "by_kind");
    for (enum pass_kind kind = 0; kind < PASS_KINDS; kind++) {
        const struct moments *moments = &counter->kinds[kind];
        if (!moments->passes)
            continue;
        json_begin_object(json, pass_kind_name(kind));
        json_count(json, "passes", moments->passes);
        write_value(json, "sum", counter, moments->sum);
        write_value(json, "min", counter, moments->min);
        write_value(json, "max", counter, moments->max);
        json_double(json, "spread", spread.shares[kind]);
        json_end_object(json);
    }
    json_end_object(json);
}

static void write_counter(struct json *json, const struct profile_region *region,
                          const struct profile_counter *counter)
{
    const char *missing = counter_missing(region, counter);
    struct statistics statistics = statistics_of(counter);
    json_begin_object(json, counter->name);
    json_text(json, "source", missing ? NULL : figure_source_name(counter->source));
    for (size_t i = 0; i < LENGTH(statistic_names); i++) {
        if (missing)
            json_text(json, statistic_names[i], NULL);
        else
            write_value(json, statistic_names[i], counter, statistics.values[i]);
    }
    if (missing) {
        json_text(json, "missing", missing);
    } else {
        json_count(json, "passes", counter_total(counter).passes);
        write_kinds(json, counter);
    }
    json_end_object(json);
}

static void write_region(struct json *json, const struct profile_region *region)
{
    json_begin_object(json, NULL);
    json_text(json, "name", region->name);
    json_count(json, "passes", region_passes(region));
    json_count(json, "clean_passes", region->passes[PASS_CLEAN]);
    json_begin_object(json, "disturbances");
    for (enum pass_kind kind = PASS_CLEAN + 1; kind < PASS_KINDS; kind++)
        if (region_watches_for(region, kind))
            json_count(json, pass_kind_name(kind), region->disturbed[kind]);
    json_end_object(json);
    json_begin_object(json, "counters");
    array_each (counter, &region->counters)
        write_counter(json, region, counter);
    json_end_object(json);
    json_end_object(json);
}

void regions_json(struct json *json, const struct profile *profile)
{
    json_begin_array(json, "regions");
    array_each (region, &profile->regions.list)
        write_region(json, region);
    json_end_array(json);
    json_begin_object(json, "problems");
    for (enum region_problem problem = 0; problem < REGION_PROBLEMS; problem++)
        if (profile->regions.problems[problem])
            json_count(json, region_problem_name(problem), profile->regions.problems[problem]);
    json_end_object(json);
}

static void write_row(struct csv *csv, const struct profile_region *region,
                      const struct profile_counter *counter)
{
    const char *missing = counter_missing(region, counter);
    struct statistics statistics = statistics_of(counter);
    csv_text(csv, region->name);
    csv_count(csv, region_passes(region));
    csv_count(csv, region->passes[PASS_CLEAN]);
    csv_text(csv, counter->name);
    csv_text(csv, missing ? NULL : figure_source_name(counter->source));
    csv_count(csv, counter_total(counter).passes);
    for (size_t i = 0; i < LENGTH(statistic_names); i++) {
        if (missing)
            csv_text(csv, NULL);
        else if (counter_is_time(counter))
            csv_double(csv, (double)statistics.values[i] / counter_unit(counter));
        else
            csv_count(csv, statistics.values[i]);
    }
    csv_text(csv, missing);
    csv_end_row(csv);
}

void regions_csv(struct csv *csv, const struct profile *profile)
{
    csv_headings(csv, (const char *const[]){"region", "passes", "clean_passes", "counter", "source",
                                            "counted_passes", "sum", "min", "max", "p50", "p90",
                                            "p99", "missing", NULL});
    array_each (region, &profile->regions.list)
        array_each (counter, &region->counters)
            write_row(csv, region, counter);
}
