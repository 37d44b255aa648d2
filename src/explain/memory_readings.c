/* Stalls and traffic as hardware events give them. */
#include <string.h>
#include <sys/param.h>

#include "base/map.h"
#include "base/sort.h"
#include "explain/memory.h"

enum {
    MOST_INTERVALS = 48,
    LEAST_INTERVALS = 4,
};

/* Best first. A bus's and some controllers' events do not tell reads from writes. */
static const struct traffic_source {
    enum traffic_scope scope;
    const char *all, *read, *write;
} traffic_sources[] = {
    {TRAFFIC_SOCKET, "socket_bytes", "socket_read_bytes", "socket_write_bytes"},
    {TRAFFIC_SOCKET, "bus_bytes", NULL, NULL},
    {TRAFFIC_AT_LEAST, NULL, "core_read_bytes", "core_write_bytes"},
};

struct span {
    const struct memory_readings *readings;
    size_t from, to;
};

static struct figure metric(struct span span, const char *name)
{
    if (!name)
        return figure_missing("this processor's events do not tell reads from writes; see "
                              "memory_bandwidth");
    return memory_readings_metric(span.readings, name, span.from, span.to);
}

/* The wide definition is the value, since it is the nearer to ours. */
static struct figure stall_of(struct span span)
{
    struct figure stall = metric(span, "memory_stall_high");
    struct figure narrow = metric(span, "memory_stall_low");
    if (stall.missing)
        return stall;
    stall.range = RANGE_DEFINITION;
    stall.low = narrow.missing ? 0 : narrow.value;
    stall.high = MAX(stall.value, stall.low);
    /* Arm's wide event counts every stall, whatever its cause. */
    stall.value =
        span.readings->stall_event && strcmp(span.readings->stall_event, "stalls_l2_miss") == 0
            ? stall.low
            : stall.high;
    return stall;
}

static struct figure bandwidth_of(struct span span, const struct traffic_source *source)
{
    struct figure bytes = metric(span, source->all ? source->all : source->read);
    struct figure written = metric(span, source->all ? NULL : source->write);
    const struct memory_snapshot *snapshots = span.readings->snapshots.items;
    if (!bytes.missing)
        bytes.value = (bytes.value + (written.missing ? 0 : written.value)) /
                      (snapshots[span.to].seconds - snapshots[span.from].seconds);
    return bytes;
}

/* No real run moves nothing at all: an event that says so does not work here. */
static const struct traffic_source *choose_traffic(struct span whole, bool modelled)
{
    for (size_t i = 0; i < LENGTH(traffic_sources); i++) {
        struct figure bandwidth = bandwidth_of(whole, &traffic_sources[i]);
        if (!bandwidth.missing && bandwidth.value > 0 &&
            (traffic_sources[i].scope == TRAFFIC_SOCKET || !modelled))
            return &traffic_sources[i];
    }
    return NULL;
}

static struct figure whole_bytes(struct figure bytes)
{
    return bytes.missing ? bytes : figure_count((uint64_t)bytes.value, bytes.source);
}

/* Every real run stalls and reads a little. */
static bool cannot_be_zero(const char *name)
{
    return strcmp(name, "memory_stall_high") == 0 ||
           (strstr(name, "_bytes") && !strstr(name, "write"));
}

static void add_metrics(struct profile *profile, struct span whole)
{
    array_each (name, &whole.readings->metrics) {
        struct figure figure = memory_readings_metric(whole.readings, *name, whole.from, whole.to);
        if (!figure.missing && figure.value == 0 && cannot_be_zero(*name))
            figure = figure_missing("its event counts nothing on this machine; see tare doctor");
        else if (strstr(*name, "_bytes"))
            figure = whole_bytes(figure);
        else
            figure.value = MIN(figure.value, 1);
        profile_set_total(profile, *name, figure);
    }
}

static void add_traffic(struct profile *profile, struct span whole,
                        const struct traffic_source *source)
{
    profile->memory.scope = source->scope;
    profile_set_total(profile, "memory_bandwidth", bandwidth_of(whole, source));
    struct figure read = whole_bytes(metric(whole, source->read));
    if (read.missing && profile->memory.modelled)
        return;
    profile_set_total(profile, "memory_read_bytes", read);
    profile_set_total(profile, "memory_write_bytes", whole_bytes(metric(whole, source->write)));
}

static struct figure kept(struct profile *profile, struct figure figure)
{
    if (figure.missing)
        figure.missing = arena_strdup(&profile->arena, figure.missing);
    return figure;
}

static void cut_into_intervals(struct memory_use *use, double seconds, size_t snapshots)
{
    size_t count = MIN(snapshots / 2, MOST_INTERVALS);
    struct figure none = figure_missing("no event counts it here; see tare doctor");
    for (size_t i = 0; i < count && count >= LEAST_INTERVALS; i++)
        array_push(&use->intervals,
                   (struct memory_interval){seconds * (double)i / (double)count,
                                            seconds * (double)(i + 1) / (double)count, none, none});
}

static void fill_intervals(struct profile *profile, struct span whole, bool with_stall,
                           const struct traffic_source *source)
{
    const struct memory_snapshot *snapshots = whole.readings->snapshots.items;
    if (!profile->memory.modelled)
        cut_into_intervals(&profile->memory, snapshots[whole.to].seconds, whole.to);
    struct span span = {.readings = whole.readings};
    array_each (interval, &profile->memory.intervals) {
        while (span.from + 1 < whole.to && snapshots[span.from + 1].seconds <= interval->start)
            span.from++;
        for (span.to = span.from + 1;
             span.to < whole.to && snapshots[span.to + 1].seconds <= interval->end;)
            span.to++;
        if (with_stall)
            interval->stall = kept(profile, stall_of(span));
        if (source)
            interval->bandwidth = kept(profile, bandwidth_of(span, source));
    }
}

struct ranked_line {
    uint64_t key;
    struct memory_line line;
};

/* Samples of the stall event say where the stalled time went, but not how long anything ran. */
static void share_out_stall(struct profile *profile, double stalled_seconds)
{
    struct memory_use *use = &profile->memory;
    struct memory_cost cost = {
        .stall = figure_missing("counters give it only for the whole run; use --model")};
    double per_weight = stalled_seconds / (double)profile->sampling.weight;
    array_each (function, &profile->functions) {
        cost.stalled_seconds = per_weight * (double)function->sample_weight;
        array_push(&use->functions, cost);
    }
    ARRAY(struct ranked_line) lines = {0};
    struct map numbers = {0};
    cost.stalled_seconds = 0;
    array_reserve(&lines, 1);
    array_each (site, &profile->sampling.sites) {
        const struct profile_module *module = &profile->modules.items[site->module];
        const struct profile_line *row = profile_line_at(module, site->address);
        if (!row)
            continue;
        uint64_t *number = map_put(&numbers, (uint64_t)site->function << 40 ^
                                                 (uint64_t)row->file << 24 ^ row->line);
        if (!*number) {
            array_push(&lines,
                       (struct ranked_line){.line = {site->function, row->line,
                                                     module->source_files.items[row->file], cost}});
            *number = lines.count;
        }
        struct ranked_line *ranked = &lines.items[*number - 1];
        ranked->line.cost.stalled_seconds += per_weight * (double)site->weight;
        ranked->key = memory_cost_key(&ranked->line.cost);
    }
    array_sort(&lines, key);
    array_each (ranked, &lines)
        array_push(&use->lines, ranked->line);
    array_free(&lines);
    map_free(&numbers);
}

void memory_from_readings(struct profile *profile, const struct memory_readings *readings)
{
    if (readings->snapshots.count < 2)
        return;
    struct span whole = {readings, 0, readings->snapshots.count - 1};
    bool with_stall = readings->stall_event && !profile->memory.modelled;
    const struct traffic_source *source = choose_traffic(whole, profile->memory.modelled);
    if (with_stall) {
        struct figure stall = stall_of(whole);
        const struct figure *user = profile_total(profile, "user_seconds");
        if (!stall.missing && user && profile->sampling.weight)
            share_out_stall(profile, stall.value * user->value);
        profile_set_total(profile, "memory_stall", stall);
    }
    if (source)
        add_traffic(profile, whole, source);
    add_metrics(profile, whole);
    if (with_stall || source)
        fill_intervals(profile, whole, with_stall, source);
}
