#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "render/remarks.h"
#include "render/stat.h"
#include "render/table.h"
#include "render/text.h"

enum {
    NARROWEST_COLUMN = 14
};

static struct number_text value_text(const struct figure *figure)
{
    return figure->is_count ? grouped(figure->count) : real_text(figure->value);
}

static const struct figure *present(const struct profile *profile, const char *name)
{
    const struct figure *figure = profile_total(profile, name);

    return figure && !figure->missing ? figure : NULL;
}

static void print_sentence(const struct terminal *terminal, const struct profile *profile)
{
    const struct figure *seconds = present(profile, "seconds");
    const struct figure *cpu = present(profile, "cpu_seconds");
    const struct figure *instructions = present(profile, "instructions");
    char *command = text_command_abridged(profile);
    struct arena arena = {0};
    const char *rest = "";

    if (cpu)
        rest = arena_printf(&arena, ", with %s s of CPU time", value_text(cpu).text);
    if (instructions)
        rest = arena_printf(&arena, "%s and about %s instructions", rest,
                            value_text(instructions).text);
    if (profile->stat.runs > 1)
        rest =
            arena_printf(&arena, "%s (median of %s runs)", rest, grouped(profile->stat.runs).text);
    terminal_headline(terminal,
                      arena_printf(&arena, "%s %s ", command,
                                   profile_fact(profile, "pid") ? "was watched for" : "took"),
                      arena_printf(&arena, "%s s", seconds ? value_text(seconds).text : "?"),
                      arena_printf(&arena, "%s.", rest));
    fputc('\n', terminal->out);
    free(command);
    arena_free(&arena);
}

static void add_spread(struct table *table, const struct figure *figure)
{
    bool ranged = figure->range != RANGE_NONE;
    double spread = 100 * (figure->high - figure->low) / fabs(figure->value);

    table_add(table,
              ranged && figure->value != 0 ? arena_printf(&table->arena, "%.1f%%", spread) : "-");
    table_add(table, ranged ? real_text(figure->low).text : "-");
    table_add(table, ranged ? real_text(figure->high).text : "-");
}

static void add_source(struct table *table, const struct figure *figure)
{
    const char *source = figure_source_name(figure->source);

    table_add(table, figure->coverage > 0 ? arena_printf(&table->arena, "%s, scaled from %.1f%%",
                                                         source, 100 * figure->coverage)
                                          : source);
}

static void print_totals(const struct terminal *terminal, const struct profile *profile)
{
    static const struct column single[] = {{"total", COLUMN_TEXT},
                                           {"value", COLUMN_NUMBER},
                                           {"source", COLUMN_TEXT},
                                           {"", COLUMN_OPTIONAL}};
    static const struct column repeated[] = {{"total", COLUMN_TEXT},
                                             {"median", COLUMN_NUMBER},
                                             {"spread", COLUMN_NUMBER},
                                             {"min", COLUMN_NUMBER | COLUMN_OPTIONAL},
                                             {"max", COLUMN_NUMBER | COLUMN_OPTIONAL},
                                             {"source", COLUMN_TEXT},
                                             {"", COLUMN_OPTIONAL}};
    bool several = profile->stat.runs > 1;
    struct table table = {several ? repeated : single, several ? LENGTH(repeated) : LENGTH(single),
                          .cells = {0}};

    array_each (total, &profile->totals) {
        const struct stat_series *series = stat_series_named(&profile->stat, total->name);
        if (total->figure.missing)
            continue;
        table_add(&table, total->name);
        table_add(&table, value_text(&total->figure).text);
        if (several)
            add_spread(&table, &total->figure);
        add_source(&table, &total->figure);
        table_add(&table, series && series->formula ? series->formula : "");
    }
    table_finish(&table, terminal);
}

static void print_remarks(FILE *out, const struct profile *profile)
{
    remark_array missing = {0}, notes = {0};

    array_each (total, &profile->totals) {
        const struct stat_series *series = stat_series_named(&profile->stat, total->name);
        remarks_add(&missing, total->name, total->figure.missing);
        if (series && !total->figure.missing)
            remarks_add(&notes, total->name, series->note);
    }
    remarks_finish(&missing, out, "missing");
    remarks_finish(&notes, out, "note");
}

static void print_cell(FILE *out, const struct stat_series *series, const char *text)
{
    char *name = text_printable(series->name);

    fprintf(out, "  %*s", (int)MAX(strlen(name), NARROWEST_COLUMN), text ? text : name);
    free(name);
}

/* Rows are printed as they come, so the columns cannot be fitted to their contents. */
void stat_interval_text(FILE *out, const struct profile *profile, size_t interval)
{
    if (interval == 0) {
        fprintf(out, "%9s", "time");
        array_each (series, &profile->stat.series)
            if (series->intervals.count)
                print_cell(out, series, NULL);
        fputc('\n', out);
    }
    fprintf(out, "%9.3f", profile->stat.interval_ends.items[interval]);
    array_each (series, &profile->stat.series) {
        if (!series->intervals.count)
            continue;
        const struct figure *figure = &series->intervals.items[interval];
        char *text = xasprintf("%s%s", figure->coverage > 0 ? "~" : "",
                               figure->missing ? "missing" : value_text(figure).text);
        print_cell(out, series, text);
        free(text);
    }
    fputc('\n', out);
}

void stat_text(const struct terminal *terminal, const struct profile *profile,
               const struct report_options *options)
{
    size_t intervals = profile->stat.interval_ends.count;

    if (intervals && options->brief)
        fputc('\n', terminal->out);
    print_sentence(terminal, profile);
    print_totals(terminal, profile);
    print_remarks(terminal->out, profile);
    if (intervals && !options->brief)
        fputc('\n', terminal->out);
    for (size_t i = 0; i < intervals && !options->brief; i++)
        stat_interval_text(terminal->out, profile, i);
}
