/* A memory profile as text. */
#include <math.h>
#include <sys/param.h>

#include "render/chart.h"
#include "render/memory.h"
#include "render/remarks.h"
#include "render/table.h"

enum {
    MINOR = COLUMN_NUMBER | COLUMN_OPTIONAL,
    CHART_MARGINS = 34, /* the columns beside a chart */
    BRIEF_LINES = 3,
};

/* The buffers fill during the same cycles, so they stand apart and are never added. */
static const struct {
    const char *total, *label;
    bool is_share;
} shown_totals[] = {
    {"memory_read_bytes", "read", false},
    {"memory_write_bytes", "written", false},
    {"footprint_bytes", "footprint", false},
    {"memory_stall_low", "stalled, narrow definition", true},
    {"memory_stall_high", "stalled, wide definition", true},
    {"load_buffer_full_share", "load buffer full", true},
    {"store_buffer_full_share", "store buffer full", true},
    {"fill_buffer_full_share", "fill buffers full", true},
};

static const char *source_of(struct arena *arena, const struct memory_use *use,
                             const struct figure *figure, bool is_share)
{
    const char *source = figure_source_name(figure->source);
    if (figure->source != SOURCE_PMU)
        return source;
    return arena_printf(arena, "%s, %s", source,
                        is_share                       ? "share of cycles"
                        : use->scope == TRAFFIC_SOCKET ? "the whole socket's"
                                                       : "at least");
}

static void print_brief_totals(const struct terminal *terminal, const struct profile *profile)
{
    static const struct column columns[] = {
        {NULL, COLUMN_TEXT}, {NULL, COLUMN_NUMBER}, {NULL, COLUMN_TEXT}};
    struct table table = {columns, LENGTH(columns), .cells = {0}};
    remark_array missing = {0};
    for (size_t i = 0; i < LENGTH(shown_totals); i++) {
        const struct figure *figure = profile_total(profile, shown_totals[i].total);
        bool is_share = shown_totals[i].is_share;
        remarks_add(&missing, shown_totals[i].label, figure ? figure->missing : NULL);
        if (!figure || figure->missing)
            continue;
        table_add(&table, shown_totals[i].label);
        table_add(&table, (is_share ? share_text : size_text)(figure->value).text);
        table_add(&table, source_of(&table.arena, &profile->memory, figure, is_share));
    }
    table_finish(&table, terminal);
    remarks_finish(&missing, terminal->out, "missing");
}

/* Over some intervals of equal length; NaN if all are missing. */
static double mean_of(const struct memory_interval *first, size_t count, bool of_stall)
{
    double sum = 0, known = 0;
    for (const struct memory_interval *span = first; span < first + count; span++) {
        const struct figure *figure = of_stall ? &span->stall : &span->bandwidth;
        sum += figure->missing ? 0 : figure->value;
        known += !figure->missing;
    }
    return known > 0 ? sum / known : NAN;
}

static void print_chart(const struct terminal *terminal, const struct memory_use *use,
                        bool of_stall)
{
    const struct memory_interval *spans = use->intervals.items;
    size_t count = use->intervals.count;
    if (isnan(mean_of(spans, count, of_stall)))
        return;
    size_t columns = MIN(count, MAX(terminal->columns, CHART_MARGINS + 4) - CHART_MARGINS);
    double top = of_stall ? 1 : use->peak;
    for (size_t i = 0; i < count; i++)
        top = MAX(mean_of(&spans[i], 1, of_stall), top);
    fprintf(terminal->out, "%-9s|", of_stall ? "stalled" : "traffic");
    for (size_t i = 0; i < columns; i++) {
        size_t first = i * count / columns, end = (i + 1) * count / columns;
        fputs(chart_column(mean_of(&spans[first], end - first, of_stall) / top), terminal->out);
    }
    fprintf(terminal->out, "| 0 to %s\n", (of_stall ? share_text : rate_text)(top).text);
}

static void add_cost(struct table *table, const struct memory_use *use,
                     const struct memory_cost *cost)
{
    table_add(table, memory_cost_is_timed(cost) ? time_text(cost->stalled_seconds).text : "-");
    if (!use->modelled)
        return;
    table_add(table, cost->stall.missing ? "-" : share_text(cost->stall.value).text);
    table_add(table, stall_range_text(&table->arena, &cost->stall));
    table_add(table, size_text((double)cost->read_bytes).text);
    table_add(table, size_text((double)cost->write_bytes).text);
}

enum {
    COST_COLUMNS = 5
};

static struct table cost_table(struct column columns[COST_COLUMNS + 2], bool modelled,
                               const char *name, const char *owner)
{
    static const struct column costs[COST_COLUMNS] = {
        {"stalled", COLUMN_NUMBER}, {"of its time", COLUMN_NUMBER},
        {"range", MINOR},           {"read", MINOR},
        {"written", MINOR},
    };
    size_t count = 0;
    for (; count < (modelled ? COST_COLUMNS : 1); count++)
        columns[count] = costs[count];
    columns[count++] = (struct column){name, COLUMN_TEXT};
    columns[count++] = (struct column){owner, COLUMN_TEXT | COLUMN_OPTIONAL};
    return (struct table){columns, count, .cells = {0}};
}

/* What a row must exceed, in stall or in traffic, to be listed. */
struct cutoff {
    double stalled_seconds, bytes;
};

static double bytes_of(const struct memory_cost *cost)
{
    return (double)cost->read_bytes + (double)cost->write_bytes;
}

/* The summary after a run leaves out the loader's crumbs. */
static struct cutoff cutoff_for(const struct memory_use *use, const struct report_options *options)
{
    double share = options->brief && options->top ? 0.005 : 0;
    struct cutoff cutoff = {0};
    array_each (cost, &use->functions) {
        cutoff.stalled_seconds += share * cost->stalled_seconds;
        cutoff.bytes += share * bytes_of(cost);
    }
    return cutoff;
}

static bool is_above(struct cutoff cutoff, const struct memory_cost *cost)
{
    return cost->stalled_seconds > cutoff.stalled_seconds || bytes_of(cost) > cutoff.bytes;
}

static void finish_unless_empty(struct table *table, const struct terminal *terminal)
{
    if (!table->cells.count)
        return;
    fputc('\n', terminal->out);
    table_finish(table, terminal);
}

static void print_functions(const struct terminal *terminal, const struct profile *profile,
                            size_t top, struct cutoff cutoff)
{
    const struct memory_use *use = &profile->memory;
    struct column columns[COST_COLUMNS + 2];
    struct table table = cost_table(columns, use->modelled, "function", "module");
    rank_array ranks = memory_ranks(profile, top);
    array_each (rank, &ranks) {
        const struct profile_function *function = &profile->functions.items[rank->index];
        if (!is_above(cutoff, &use->functions.items[rank->index]))
            continue;
        add_cost(&table, use, &use->functions.items[rank->index]);
        table_add(&table, function->name);
        table_add(&table, profile_module_name(&profile->modules.items[function->module]));
    }
    finish_unless_empty(&table, terminal);
    array_free(&ranks);
}

static void print_lines(const struct terminal *terminal, const struct profile *profile, size_t top,
                        struct cutoff cutoff)
{
    const struct memory_use *use = &profile->memory;
    struct column columns[COST_COLUMNS + 2];
    struct table table = cost_table(columns, use->modelled, "line", "function");
    for (size_t i = 0; i < use->lines.count && (!top || i < top); i++) {
        const struct memory_line *line = &use->lines.items[i];
        if (!is_above(cutoff, &line->cost))
            continue;
        add_cost(&table, use, &line->cost);
        table_add(&table, memory_line_name(&table.arena, line));
        table_add(&table, profile->functions.items[line->function].name);
    }
    finish_unless_empty(&table, terminal);
}

void memory_text(const struct terminal *terminal, const struct profile *profile,
                 const struct report_options *options)
{
    const struct memory_use *use = &profile->memory;
    struct arena arena = {0};
    terminal_say(terminal->out, "%s", memory_answer(&arena, profile));
    terminal_say(terminal->out, "%s", memory_method(profile));
    arena_free(&arena);
    if (use->intervals.count) {
        fprintf(terminal->out, "\nOver its %s:\n",
                time_text(array_last(&use->intervals)->end).text);
        print_chart(terminal, use, true);
        print_chart(terminal, use, false);
    }
    fputc('\n', terminal->out);
    (options->brief ? print_brief_totals : totals_text)(terminal, profile);
    struct cutoff cutoff = cutoff_for(use, options);
    print_functions(terminal, profile, options->top, cutoff);
    print_lines(terminal, profile, options->brief && options->top ? BRIEF_LINES : options->top,
                cutoff);
}
