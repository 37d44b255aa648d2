#include "render/peak.h"

#include <sys/param.h>

#include "render/chart.h"
#include "render/html.h"
#include "render/table.h"

enum {
    LONGEST_BAR = 20
};

/* A kernel's best over both kinds of store, and over teams of up to so many threads. */
static double best_rate(const struct peak *peak, enum peak_kernel kernel, uint32_t threads)
{
    double best = 0;
    array_each (row, &peak->bandwidth)
        if (row->kernel == kernel && row->threads <= threads)
            best = MAX(best, row->best);
    return best;
}

static void print_sentence(FILE *out, const struct peak *peak)
{
    uint32_t all = array_last(&peak->bandwidth)->threads;
    char *together = all > 1 ? xasprintf("; %u threads, %s and %s", all,
                                         rate_text(best_rate(peak, PEAK_LOAD, all)).text,
                                         rate_text(best_rate(peak, PEAK_COPY, all)).text)
                             : xstrdup("");
    terminal_say(out, "One thread can load %s and copy %s%s. A load from memory takes %s.",
                 rate_text(best_rate(peak, PEAK_LOAD, 1)).text,
                 rate_text(best_rate(peak, PEAK_COPY, 1)).text, together,
                 time_text(peak->memory_seconds).text);
    free(together);
}

static const char *kernel_label(struct arena *arena, const struct peak_bandwidth *row)
{
    return arena_printf(arena, "%s%s", peak_kernel_name(row->kernel),
                        row->non_temporal ? ", non-temporal" : "");
}

static void print_bandwidth(const struct terminal *terminal, const struct peak *peak)
{
    enum {
        MINOR = COLUMN_NUMBER | COLUMN_OPTIONAL
    };
    static const struct column columns[] = {
        {"threads", COLUMN_NUMBER}, {"kernel", COLUMN_TEXT}, {"best", COLUMN_NUMBER},
        {"median", MINOR},          {"worst", MINOR},        {"useful", MINOR},
        {"vector", MINOR},
    };
    struct table table = {columns, LENGTH(columns), .cells = {0}};
    array_each (row, &peak->bandwidth) {
        table_add(&table, grouped(row->threads).text);
        table_add(&table, kernel_label(&table.arena, row));
        table_add(&table, rate_text(row->best).text);
        table_add(&table, rate_text(row->median).text);
        table_add(&table, rate_text(row->worst).text);
        table_add(&table, rate_text(peak_useful_rate(row)).text);
        table_add(&table, size_text(row->vector_bytes).text);
    }
    table_finish(&table, terminal);
    terminal_say(
        terminal->out,
        "Rates include the reads that ordinary stores cause; \"useful\" is the best without.");
}

static const char *cache_label(struct arena *arena, const struct peak *peak,
                               const struct peak_cache *cache)
{
    const char *stated =
        cache->stated_bytes > cache->bytes
            ? arena_printf(arena, " of a stated %s", size_text((double)cache->stated_bytes).text)
            : "";
    return arena_printf(arena, "L%td: %s%s", cache - peak->caches.items + 1,
                        size_text((double)cache->bytes).text, stated);
}

static void print_latency(const struct terminal *terminal, const struct peak *peak)
{
    static const struct column columns[] = {
        {"working set", COLUMN_NUMBER},
        {"latency", COLUMN_NUMBER},
        {"", COLUMN_TEXT | COLUMN_OPTIONAL},
        {"the largest that fits", COLUMN_TEXT},
    };
    struct table table = {columns, LENGTH(columns), .cells = {0}};
    struct chart_axis axis = {.low = 1, .logarithmic = true};
    array_each (point, &peak->latency) {
        axis.low = MIN(axis.low, point->seconds * 0.8);
        axis.high = MAX(axis.high, point->seconds);
    }
    array_each (point, &peak->latency) {
        table_add(&table, size_text((double)point->bytes).text);
        table_add(&table, time_text(point->seconds).text);
        table_add(&table, chart_bar(&table.arena, chart_place(&axis, point->seconds), LONGEST_BAR));
        const char *label = "";
        array_each (cache, &peak->caches)
            if (cache->bytes >= point->bytes && point < array_last(&peak->latency) &&
                cache->bytes < point[1].bytes)
                label = cache_label(&table.arena, peak, cache);
        table_add(&table, label);
    }
    table_finish(&table, terminal);
}

void peak_text(const struct terminal *terminal, const struct profile *profile,
               const struct report_options *options)
{
    (void)options;
    if (!profile->peak.bandwidth.count)
        return;
    print_sentence(terminal->out, &profile->peak);
    fputc('\n', terminal->out);
    print_bandwidth(terminal, &profile->peak);
    fputc('\n', terminal->out);
    print_latency(terminal, &profile->peak);
}

static void write_bandwidth(struct json *json, const struct peak_bandwidth *row)
{
    json_begin_object(json, NULL);
    json_text(json, "kernel", peak_kernel_name(row->kernel));
    json_count(json, "threads", row->threads);
    json_bool(json, "non_temporal", row->non_temporal);
    json_double(json, "bytes_per_second", row->best);
    json_double(json, "median_bytes_per_second", row->median);
    json_double(json, "worst_bytes_per_second", row->worst);
    json_double(json, "useful_bytes_per_second", peak_useful_rate(row));
    json_count(json, "vector_bytes", row->vector_bytes);
    json_count(json, "working_set_bytes", row->working_set);
    json_end_object(json);
}

void peak_json(struct json *json, const struct peak *peak)
{
    json_text(json, "source", figure_source_name(SOURCE_CLOCK));
    json_begin_array(json, "bandwidth");
    array_each (row, &peak->bandwidth)
        write_bandwidth(json, row);
    json_end_array(json);
    json_begin_array(json, "latency");
    array_each (point, &peak->latency) {
        json_begin_object(json, NULL);
        json_count(json, "bytes", point->bytes);
        json_double(json, "seconds", point->seconds);
        json_end_object(json);
    }
    json_end_array(json);
    json_begin_array(json, "caches");
    array_each (cache, &peak->caches) {
        json_begin_object(json, NULL);
        json_signed(json, "level", cache - peak->caches.items + 1);
        json_count(json, "bytes", cache->bytes);
        if (cache->stated_bytes)
            json_count(json, "stated_bytes", cache->stated_bytes);
        json_double(json, "seconds", cache->seconds);
        json_end_object(json);
    }
    json_end_array(json);
    json_double(json, "memory_latency_seconds", peak->memory_seconds);
}

static void draw_latency(FILE *out, struct arena *arena, const struct peak *peak)
{
    struct chart chart = {
        .title = "Time of a load, by working set",
        .x = {.low = (double)peak->latency.items[0].bytes, .logarithmic = true, .text = size_text},
        .y = {.low = 1e-9, .logarithmic = true, .text = time_text},
    };
    array_each (point, &peak->latency) {
        double seconds = point->seconds;
        array_push(&chart.points,
                   (struct chart_point){(double)point->bytes, seconds, seconds, seconds});
    }
    array_each (cache, &peak->caches)
        array_push(&chart.marks,
                   (struct chart_mark){arena_printf(arena, "L%td", cache - peak->caches.items + 1),
                                       (double)cache->bytes, .vertical = true});
    chart_html(out, &chart);
}

static void draw_bandwidth(FILE *out, struct arena *arena, const struct peak *peak)
{
    ARRAY(struct html_bar) bars = {0};
    array_each (row, &peak->bandwidth) {
        if (row->threads != 1 && row->threads != array_last(&peak->bandwidth)->threads)
            continue;
        const char *label = arena_printf(arena, "%u× %s", row->threads, kernel_label(arena, row));
        array_push(&bars, (struct html_bar){label, arena_strdup(arena, rate_text(row->best).text),
                                            row->best});
    }
    fputs("<div>", out);
    html_element(out, "h3", "Peak traffic, by threads and kernel");
    html_bar_chart(out, bars.items, bars.count, false);
    fputs("</div>\n", out);
    array_free(&bars);
}

void peak_html(FILE *out, const struct profile *profile, const struct report_options *options)
{
    (void)options;
    const struct peak *peak = &profile->peak;
    if (!peak->latency.count)
        return;
    struct arena arena = {0};
    const char *note = "As tare peak measures it.";
    array_each (cache, &peak->caches)
        note = arena_printf(&arena, "%s %s.", note, cache_label(&arena, peak, cache));
    html_begin_panel(out, "peak", "This machine", note);
    fputs("<div class=halves>\n", out);
    draw_latency(out, &arena, peak);
    draw_bandwidth(out, &arena, peak);
    fputs("</div>\n", out);
    html_end_panel(out);
    arena_free(&arena);
}
