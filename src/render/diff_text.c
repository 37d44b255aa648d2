/* A diff for the terminal: the sentences first, then the tables behind them. */
#include <string.h>
#include <sys/param.h>

#include "render/diff.h"
#include "render/memory_diff.h"
#include "render/remarks.h"
#include "render/sample_diff.h"
#include "render/table.h"

static void print_sentences(const struct terminal *terminal, struct arena *arena,
                            const struct diff *diff, size_t top)
{
    terminal_style(terminal, STYLE_STRONG);
    terminal_wrap(terminal, diff_headline(arena, diff), "");
    terminal_style(terminal, STYLE_PLAIN);
    const char *stall;
    for (size_t i = 0; (stall = memory_diff_sentence(arena, diff, i, top)); i++)
        terminal_wrap(terminal, stall, "  ");
    if (diff->functions.count && !diff->changed.count)
        terminal_wrap(terminal, "No function changed.", "");
    for (size_t i = 0; i < diff_sentence_count(diff, top); i++) {
        const struct diff_function *function = diff->changed.items[i];
        fputs(i ? "" : "\n", terminal->out);
        terminal_wrap(terminal, diff_sentence(arena, function), "  ");
        const char *source = function->place.source;
        if (!source)
            continue;
        terminal_style(terminal, STYLE_FAINT);
        terminal_wrap(terminal,
                      arena_printf(arena, "    %u | %s", function->place.line,
                                   source_line(arena, source + strspn(source, " \t"))),
                      "      ");
        terminal_style(terminal, STYLE_PLAIN);
    }
}

static void print_functions(const struct terminal *terminal, const struct diff *diff, size_t top)
{
    enum {
        MINOR = COLUMN_NUMBER | COLUMN_OPTIONAL
    };
    static const struct column columns[] = {
        {"change", COLUMN_NUMBER},
        {"from calls", MINOR},
        {"from work", MINOR},
        {"old", MINOR},
        {"new", MINOR},
        {"cause", COLUMN_TEXT},
        {"function", COLUMN_TEXT},
        {"module", COLUMN_TEXT | COLUMN_OPTIONAL},
    };
    struct table table = {columns, LENGTH(columns), .cells = {0}};
    size_t listed = top ? MIN(top, diff->changed.count) : diff->changed.count;
    for (size_t i = 0; i < listed; i++) {
        const struct diff_function *function = diff->changed.items[i];
        table_add(&table, signed_grouped(function->change).text);
        table_add(&table, signed_grouped(function->from_calls).text);
        table_add(&table, signed_grouped(function->from_work).text);
        table_add(&table, grouped(function->costs[OLD].instructions).text);
        table_add(&table, grouped(function->costs[NEW].instructions).text);
        table_add(&table, diff_cause_name(function->cause));
        table_add(&table, function->label);
        table_add(&table, function->module);
    }
    if (listed < diff->changed.count) {
        const char *cells[LENGTH(columns)] = {
            arena_strdup(&table.arena, signed_grouped(diff_change_after(diff, listed)).text),
            [6] = arena_printf(&table.arena, "(%s more)",
                               grouped(diff->changed.count - listed).text)};
        table_add_row(&table, cells);
    }
    table_finish(&table, terminal);
}

static const char *source_cell(struct arena *arena, const struct diff_total *total)
{
    if (total->incomparable)
        return "not compared";
    return arena_printf(arena, "%s%s", figure_source_name(total->figures[OLD]->source),
                        total->within_noise ? ", noise" : "");
}

static bool has_value(const struct figure *figure)
{
    return figure && !figure->missing;
}

static void print_totals(const struct terminal *terminal, const struct diff *diff)
{
    static const struct column columns[] = {
        {"total", COLUMN_TEXT},
        {"old", COLUMN_NUMBER},
        {"new", COLUMN_NUMBER},
        {"change", COLUMN_NUMBER | COLUMN_SPARE},
        {"%", COLUMN_NUMBER | COLUMN_OPTIONAL},
        {"source", COLUMN_TEXT},
    };
    struct table table = {columns, LENGTH(columns), .cells = {0}};
    remark_array reasons = {0};
    array_each (total, &diff->totals) {
        remarks_add(&reasons, total->name, total->incomparable);
        if (!has_value(total->figures[OLD]) && !has_value(total->figures[NEW]))
            continue;
        table_add(&table, total->name);
        table_add(&table, total_value(total, OLD).text);
        table_add(&table, total_value(total, NEW).text);
        table_add(&table, total->incomparable ? "" : total_change(total).text);
        table_add(&table, total->incomparable
                              ? ""
                              : signed_percentage(total->change, total->figures[OLD]->value).text);
        table_add(&table, source_cell(&table.arena, total));
    }
    table_finish(&table, terminal);
    remarks_finish(&reasons, terminal->out, "not compared");
}

void diff_text(FILE *out, const struct diff *diff, const struct diff_options *options)
{
    struct terminal terminal = terminal_for(out);
    struct arena arena = {0};
    print_sentences(&terminal, &arena, diff, options->top);
    const char *region;
    for (size_t i = 0; (region = region_diff_sentence(&arena, diff, i, options->top)); i++)
        terminal_wrap(&terminal, region, "  ");
    if (diff->changed.count) {
        fputc('\n', out);
        print_functions(&terminal, diff, options->top);
    }
    sample_diff_text(&terminal, diff, options->top);
    if (diff->totals.count) {
        fputc('\n', out);
        print_totals(&terminal, diff);
    }
    if (diff->warnings.count || options->gate->checks.count)
        fputc('\n', out);
    array_each (warning, &diff->warnings)
        terminal_wrap(&terminal, arena_printf(&arena, "warning: %s", *warning), "  ");
    array_each (check, &options->gate->checks)
        terminal_wrap(&terminal, gate_sentence(&arena, check), "  ");
    arena_free(&arena);
}
