/* Every series is a running total of one process, so that Prometheus can take rates and sums. */
#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "render/regions.h"

/* Powers of four, which are also edges of our own buckets: 256 ns to 69 s. */
enum {
    FIRST_EDGE_BIT = 8,
    LAST_EDGE_BIT = 36
};

struct series {
    FILE *out;
    const char *family;
    const struct profile *profile;
    const struct profile_region *region; /* or NULL */
};

static void write_label(FILE *out, const char *opening, const char *text)
{
    fprintf(out, "%s=\"", opening);
    while (*text) {
        uint32_t character;
        size_t length = utf8_decode(text, &character);
        if (*text == '\n')
            fputs("\\n", out);
        else if (*text == '"' || *text == '\\')
            fprintf(out, "\\%c", *text);
        else if (!length || character < 0x20 || character == 0x7f)
            fprintf(out, "\\\\x%02x", (uint8_t)*text);
        else
            fwrite(text, 1, length, out);
        text += length ? length : 1;
    }
    fputc('"', out);
}

/* Leaves the labels open. */
static void begin_sample(const struct series *series, const char *suffix)
{
    const text_array *command = &series->profile->command;
    const char *pid = profile_fact(series->profile, "pid");
    fprintf(series->out, "%s%s", series->family, suffix);
    write_label(series->out, "{program", command->count ? basename(command->items[0]) : "");
    write_label(series->out, ",pid", pid ? pid : "");
    if (series->region)
        write_label(series->out, ",region", series->region->name);
}

static void end_with_count(const struct series *series, uint64_t count)
{
    fprintf(series->out, "} %" PRIu64 "\n", count);
}

static void end_with_seconds(const struct series *series, uint64_t nanoseconds)
{
    fprintf(series->out, "} %" PRIu64 ".%09" PRIu64 "\n", nanoseconds / NS_PER_SECOND,
            nanoseconds % NS_PER_SECOND);
}

static void write_passes(const struct series *series)
{
    begin_sample(series, "");
    end_with_count(series, region_passes(series->region));
}

static void write_clean_passes(const struct series *series)
{
    begin_sample(series, "");
    end_with_count(series, series->region->passes[PASS_CLEAN]);
}

static void write_disturbed_passes(const struct series *series)
{
    for (enum pass_kind kind = PASS_CLEAN + 1; kind < PASS_KINDS; kind++) {
        if (!region_watches_for(series->region, kind))
            continue;
        begin_sample(series, "");
        write_label(series->out, ",disturbance", pass_kind_name(kind));
        end_with_count(series, series->region->disturbed[kind]);
    }
}

static uint64_t passes_below(const struct profile_counter *counter, unsigned limit)
{
    uint64_t passes = 0;
    array_each (bucket, &counter->buckets)
        passes += bucket->index < limit ? bucket->passes : 0;
    return passes;
}

static void write_duration(const struct series *series)
{
    const struct profile_counter *time = region_counter(series->region, "seconds");
    if (!time || time->missing)
        return;
    for (unsigned bit = FIRST_EDGE_BIT; bit <= LAST_EDGE_BIT; bit += 2) {
        begin_sample(series, "_bucket");
        fprintf(series->out, ",le=\"%.12g\"", (double)(1ULL << bit) / NS_PER_SECOND);
        end_with_count(series, passes_below(time, bucket_of(1ULL << bit)));
    }
    begin_sample(series, "_bucket");
    write_label(series->out, ",le", "+Inf");
    end_with_count(series, passes_below(time, REGION_BUCKETS));
    begin_sample(series, "_sum");
    end_with_seconds(series, counter_total(time).sum);
    begin_sample(series, "_count");
    end_with_count(series, passes_below(time, REGION_BUCKETS));
}

static void write_cpu_time(const struct series *series)
{
    const struct profile_counter *time = region_counter(series->region, "cpu_seconds");
    if (!time || time->missing)
        return;
    begin_sample(series, "");
    end_with_seconds(series, counter_total(time).sum);
}

static void write_each_event(const struct series *series, bool passes)
{
    array_each (counter, &series->region->counters) {
        if (counter->missing || counter_is_time(counter))
            continue;
        struct moments total = counter_total(counter);
        begin_sample(series, "");
        write_label(series->out, ",event", counter->name);
        write_label(series->out, ",source", figure_source_name(counter->source));
        end_with_count(series, passes ? total.passes : total.sum);
    }
}

static void write_events(const struct series *series)
{
    write_each_event(series, false);
}

static void write_counted_passes(const struct series *series)
{
    write_each_event(series, true);
}

static void write_problems(const struct series *series)
{
    for (enum region_problem problem = 0; problem < REGION_PROBLEMS; problem++) {
        if (!series->profile->regions.problems[problem])
            continue;
        begin_sample(series, "");
        write_label(series->out, ",problem", region_problem_name(problem));
        end_with_count(series, series->profile->regions.problems[problem]);
    }
}

static const struct family {
    const char *name, *type, *help;
    void (*write)(const struct series *);
} families[] = {
    {"tare_region_passes_total", "counter", "Passes that have ended.", write_passes},
    {"tare_region_clean_passes_total", "counter", "Passes that nothing disturbed.",
     write_clean_passes},
    {"tare_region_disturbed_passes_total", "counter",
     "Passes that met a disturbance; one pass can meet several.", write_disturbed_passes},
    {"tare_region_duration_seconds", "histogram",
     "The time of a pass, less its pauses, by the clock.", write_duration},
    {"tare_region_cpu_seconds_total", "counter", "Time on a processor, by the clock.",
     write_cpu_time},
    {"tare_region_events_total", "counter", "Events in the passes that counted them.",
     write_events},
    {"tare_region_counted_passes_total", "counter", "Passes that counted an event throughout.",
     write_counted_passes},
    {"tare_problems_total", "counter", "Misuses of libtare, and limits that it met.",
     write_problems},
};

void regions_prometheus(FILE *out, const struct profile *profiles, size_t count)
{
    fprintf(out,
            "# HELP tare_processes Processes that have regions.\n"
            "# TYPE tare_processes gauge\ntare_processes %zu\n",
            count);
    for (const struct family *family = families; family < families + LENGTH(families); family++) {
        fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", family->name, family->help, family->name,
                family->type);
        for (size_t i = 0; i < count; i++) {
            if (family->write == write_problems)
                family->write(&(struct series){out, family->name, &profiles[i], NULL});
            else
                array_each (region, &profiles[i].regions.list)
                    family->write(&(struct series){out, family->name, &profiles[i], region});
        }
    }
}
