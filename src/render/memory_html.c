/* The panels of a memory profile. */
#include <math.h>

#include "render/chart.h"
#include "render/html.h"
#include "render/memory.h"
#include "render/peak.h"

static struct chart_point point_of(double seconds, const struct figure *figure)
{
    if (figure->missing)
        return (struct chart_point){seconds, NAN, 0, 0};
    if (figure->range == RANGE_NONE)
        return (struct chart_point){seconds, figure->value, 0, figure->value};
    return (struct chart_point){seconds, figure->value, figure->low, figure->high};
}

static void draw_over_time(FILE *out, const struct profile *profile)
{
    static const char *const titles[] = {[TRAFFIC_PROGRAM] = "Traffic",
                                         [TRAFFIC_SOCKET] = "The whole socket's traffic",
                                         [TRAFFIC_AT_LEAST] = "Traffic, at least"};
    const struct memory_use *use = &profile->memory;
    struct chart stall = {"Share of time stalled on memory, with its range", .x.text = time_text,
                          .y = {.high = 1, .text = share_text}};
    struct chart traffic = {titles[use->scope], .x.text = time_text, .y.text = rate_text};
    array_each (interval, &use->intervals) {
        array_push(&stall.points, point_of(interval->start, &interval->stall));
        array_push(&stall.points, point_of(interval->end, &interval->stall));
        array_push(&traffic.points, point_of(interval->start, &interval->bandwidth));
        array_push(&traffic.points, point_of(interval->end, &interval->bandwidth));
    }
    if (use->peak > 0)
        array_push(&traffic.marks, (struct chart_mark){"peak", .at = use->peak});
    html_begin_panel(out, "phases", "Over time", NULL);
    fputs("<div class=halves>\n", out);
    chart_html(out, &stall);
    chart_html(out, &traffic);
    fputs("</div>\n", out);
    html_end_panel(out);
}

static void begin_table(struct html_data *data, const struct memory_use *use, const char *name,
                        const char *owner)
{
    const struct html_column columns[] = {
        {name, "name"},
        {owner, "text"},
        {"stalled ms", "ratio"},
        {"of its time", "share"},
        {"range", "text"},
        {"bytes read", "count"},
        {"bytes written", "count"},
    };
    html_begin_table(data, columns, use->modelled ? LENGTH(columns) : 3);
}

static void write_row(struct json *json, const struct memory_use *use, const char *name,
                      const char *owner, const struct memory_cost *cost)
{
    struct arena arena = {0};
    json_begin_array(json, NULL);
    html_data_text(json, NULL, name);
    html_data_text(json, NULL, owner);
    json_double(json, NULL, memory_cost_is_timed(cost) ? 1000 * cost->stalled_seconds : NAN);
    if (use->modelled) {
        json_double(json, NULL, cost->stall.missing ? NAN : cost->stall.value);
        json_text(json, NULL, stall_range_text(&arena, &cost->stall));
        json_count(json, NULL, cost->read_bytes);
        json_count(json, NULL, cost->write_bytes);
    }
    json_end_array(json);
    arena_free(&arena);
}

static void write_functions(FILE *out, const struct profile *profile, size_t top)
{
    const struct memory_use *use = &profile->memory;
    struct html_data data;
    rank_array ranks = memory_ranks(profile, top);
    html_begin_panel(out, "stalls", "Functions", memory_method(profile));
    begin_table(&data, use, "function", "module");
    array_each (rank, &ranks) {
        const struct profile_function *function = &profile->functions.items[rank->index];
        write_row(&data.json, use, function->name,
                  profile_module_name(&profile->modules.items[function->module]),
                  &use->functions.items[rank->index]);
    }
    html_end_table(&data, out);
    html_end_panel(out);
    array_free(&ranks);
}

static void write_lines(FILE *out, const struct profile *profile, size_t top)
{
    const struct memory_use *use = &profile->memory;
    struct html_data data;
    struct arena arena = {0};
    html_begin_panel(out, "lines", "Lines", NULL);
    begin_table(&data, use, "line", "function");
    for (size_t i = 0; i < use->lines.count && (!top || i < top); i++) {
        const struct memory_line *line = &use->lines.items[i];
        write_row(&data.json, use, memory_line_name(&arena, line),
                  profile->functions.items[line->function].name, &line->cost);
    }
    html_end_table(&data, out);
    html_end_panel(out);
    arena_free(&arena);
}

void memory_html(FILE *out, const struct profile *profile, const struct report_options *options)
{
    if (profile->memory.intervals.count)
        draw_over_time(out, profile);
    if (profile->memory.functions.count)
        write_functions(out, profile, options->top);
    if (profile->memory.lines.count)
        write_lines(out, profile, options->top);
    peak_html(out, profile, options);
}
