/* A diff as a page: the changes with their causes. */
#include "render/diff.h"
#include "render/html.h"
#include "render/memory_diff.h"

enum {
    MOST_BARS = 10
};

static void write_total(FILE *out, struct arena *arena, const struct diff_total *total)
{
    html_card(out, total->name, total->incomparable ? "not compared" : total_change(total).text,
              arena_printf(arena, "%s to %s (%s)", total_value(total, OLD).text,
                           total_value(total, NEW).text, total_remark(arena, total)));
}

static void write_chart(FILE *out, struct arena *arena, const struct diff *diff)
{
    struct html_bar bars[MOST_BARS];
    size_t count = 0;
    array_each (function, &diff->functions)
        if (function->change && count < MOST_BARS)
            bars[count++] = (struct html_bar){
                function->label, arena_strdup(arena, signed_grouped(function->change).text),
                (double)function->change};
    if (count < 2)
        return;
    html_begin_panel(out, "largest", "Largest changes in instructions", NULL);
    html_bar_chart(out, bars, count, true);
    html_end_panel(out);
}

static void write_changes(FILE *out, struct arena *arena, const struct diff *diff, size_t top)
{
    static const struct html_column columns[] = {
        {"change", "change"},    {"old", "count"},     {"new", "count"}, {"from calls", "change"},
        {"from work", "change"}, {"function", "name"}, {"cause", "tag"}, {"why", "prose"},
    };
    struct html_data data;
    struct json *json = &data.json;
    html_begin_panel(out, "changes", "Changes by function", NULL);
    html_begin_table(&data, columns, LENGTH(columns));
    for (size_t i = 0; i < diff->changed.count && (!top || i < top); i++) {
        const struct diff_function *function = diff->changed.items[i];
        json_begin_array(json, NULL);
        json_signed(json, NULL, function->change);
        json_count(json, NULL, function->costs[OLD].instructions);
        json_count(json, NULL, function->costs[NEW].instructions);
        json_signed(json, NULL, function->from_calls);
        json_signed(json, NULL, function->from_work);
        html_data_text(json, NULL, function->label);
        json_text(json, NULL, diff_cause_name(function->cause));
        html_data_text(json, NULL, diff_reason(arena, function));
        json_end_array(json);
    }
    html_end_table(&data, out);
    html_end_panel(out);
}

void diff_html(FILE *out, const struct diff *diff, const struct diff_options *options)
{
    struct arena arena = {0};
    char *command = text_command(diff->profiles[NEW]);
    html_begin_page(out, "diff", command, diff_headline(&arena, diff));
    const char *stall;
    for (size_t i = 0; (stall = memory_diff_sentence(&arena, diff, i, options->top)); i++)
        html_element(out, "p class=lead", stall);
    for (size_t i = 0; i < diff_sentence_count(diff, options->top); i++)
        html_element(out, "p class=lead", diff_sentence(&arena, diff->changed.items[i]));
    const char *region;
    for (size_t i = 0; (region = region_diff_sentence(&arena, diff, i, options->top)); i++)
        html_element(out, "p class=lead", region);
    array_each (check, &options->gate->checks)
        html_element(out, check->exceeded ? "p class=failed" : "p class=passed",
                     gate_sentence(&arena, check));
    html_warnings(out, &diff->warnings);
    fputs("<div class=cards>\n", out);
    array_each (total, &diff->totals)
        write_total(out, &arena, total);
    fputs("</div>\n", out);
    write_chart(out, &arena, diff);
    if (diff->changed.count)
        write_changes(out, &arena, diff, options->top);
    html_end_page(out);
    free(command);
    arena_free(&arena);
}
