#include <string.h>

#include "render/memory.h"
#include "render/peak.h"
#include "render/regions.h"
#include "render/remarks.h"
#include "render/report.h"
#include "render/stat.h"
#include "render/table.h"
#include "render/text.h"
#include "render/vary.h"

static const struct {
    const char *kind;
    void (*print)(const struct terminal *, const struct profile *, const struct report_options *);
} views[] = {
    {"count", count_text},     {"vary", vary_text},     {"stat", stat_text},
    {"peak", peak_text},       {"memory", memory_text}, {"sample", sample_text},
    {"regions", regions_text},
};

static void add_figure(struct table *table, const struct figure *figure)
{
    table_add(table, (figure->is_count ? grouped(figure->count) : real_text(figure->value)).text);
    const char *source = figure_source_name(figure->source);
    if (figure->range != RANGE_NONE)
        source =
            arena_printf(&table->arena, "%s, %s to %s (%s)", source, real_text(figure->low).text,
                         real_text(figure->high).text, figure_range_name(figure->range));
    table_add(table, source);
}

void totals_text(const struct terminal *terminal, const struct profile *profile)
{
    static const struct column columns[] = {
        {"total", COLUMN_TEXT}, {"value", COLUMN_NUMBER}, {"source", COLUMN_TEXT}};
    struct table table = {columns, LENGTH(columns), .cells = {0}};
    remark_array missing = {0};
    array_each (total, &profile->totals) {
        remarks_add(&missing, total->name, total->figure.missing);
        if (total->figure.missing)
            continue;
        table_add(&table, total->name);
        add_figure(&table, &total->figure);
    }
    table_finish(&table, terminal);
    remarks_finish(&missing, terminal->out, "missing");
}

static void print_ending(FILE *out, const struct profile *profile,
                         const struct report_options *options)
{
    bool failed = profile->exit_status && !options->brief;
    if (profile->signal || failed || profile->partial || profile->warnings.count)
        fputc('\n', out);
    if (profile->signal)
        terminal_say(out, "The program was ended by signal %d (%s).", profile->signal,
                     strsignal(profile->signal));
    else if (failed)
        terminal_say(out, "The program exited with status %d.", profile->exit_status);
    if (profile->partial)
        terminal_say(out, "These figures are partial: they cover only part of the run.");
    array_each (warning, &profile->warnings)
        terminal_say(out, "warning: %s", *warning);
}

void report_text(FILE *out, const struct profile *profile, const struct report_options *options)
{
    struct terminal terminal = terminal_for(out);
    size_t view = 0;
    while (view < LENGTH(views) && strcmp(views[view].kind, profile->kind) != 0)
        view++;
    if (view < LENGTH(views))
        views[view].print(&terminal, profile, options);
    else
        totals_text(&terminal, profile);
    pinning_text(out, profile);
    if (profile->regions.list.count && !is_of_regions(profile)) {
        fputc('\n', out);
        regions_text(&terminal, profile, options);
    }
    print_ending(out, profile, options);
}
