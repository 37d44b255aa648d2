#include <string.h>

#include "base/sort.h"
#include "explain/region_spread.h"
#include "render/regions.h"
#include "render/remarks.h"
#include "render/table.h"
#include "render/units.h"

static const char *const kind_words[PASS_KINDS] = {
    "clean", "migrations", "context switches", "page faults", "multiplexing", "interrupts"};

struct number_text counter_value_text(double value, bool is_time)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    struct number_text number;
    if (!is_time && value < 1e19 && (value >= 1000 || value == (double)(uint64_t)value))
        return grouped((uint64_t)(value + 0.5));
    size_t unit = 0;
    for (; is_time && value >= 999.5 && unit + 1 < LENGTH(units); unit++)
        value /= 1000;
    snprintf(number.text, sizeof number.text, value < 999.5 ? "%.3g%s%s" : "%.0f%s%s", value,
             is_time ? " " : "", is_time ? units[unit] : "");
    return number;
}

static struct number_text value_text(const struct profile_counter *counter, uint64_t value)
{
    return counter_is_time(counter) ? counter_value_text((double)value, true) : grouped(value);
}

static struct number_text mean_text(const struct profile_counter *counter,
                                    const struct moments *moments)
{
    return counter_value_text(moments_mean(moments), counter_is_time(counter));
}

/* "context switches explain 90% and page faults 8%", largest first; NULL if there are none. */
static const char *list_causes(struct arena *arena, const struct profile_counter *counter,
                               const struct spread_shares *spread)
{
    enum pass_kind order[PASS_KINDS];
    size_t count = 0;
    for (enum pass_kind kind = PASS_CLEAN + 1; kind < PASS_KINDS; kind++) {
        if (!counter->kinds[kind].passes)
            continue;
        size_t place = count++;
        for (; place && spread->shares[order[place - 1]] < spread->shares[kind]; place--)
            order[place] = order[place - 1];
        order[place] = kind;
    }
    if (!count)
        return NULL;
    const char *list = arena_printf(arena, "%s explain%s %s", kind_words[order[0]],
                                    order[0] == PASS_MULTIPLEXED ? "s" : "",
                                    portion_text(spread->shares[order[0]]).text);
    for (size_t i = 1; i < count; i++)
        list = arena_printf(arena, "%s%s %s %s", list, i + 1 < count ? "," : " and",
                            kind_words[order[i]], portion_text(spread->shares[order[i]]).text);
    return list;
}

const char *spread_sentence(struct arena *arena, const struct profile_counter *counter)
{
    const char *what = strcmp(counter->name, "seconds") == 0 ? "time" : counter->name;
    struct spread_shares spread = counter_spread(counter);
    if (!spread.varies)
        return arena_printf(arena, "There is no spread in %s: every pass has %s.", what,
                            value_text(counter, counter_total(counter).min).text);
    const char *causes = list_causes(arena, counter, &spread);
    if (!causes)
        return arena_printf(arena,
                            "No disturbance was seen, so the spread in %s is the code's own: other "
                            "data, or spinning.",
                            what);
    if (!counter->kinds[PASS_CLEAN].passes)
        return arena_printf(arena, "No pass was clean. Of the spread in %s, %s.", what, causes);
    return arena_printf(arena,
                        "Of the spread in %s, %s; the %s among clean passes is the code's own: "
                        "other data, or spinning.",
                        what, causes, portion_text(spread.shares[PASS_CLEAN]).text);
}

static const struct profile_counter *counted(const struct profile_region *region, const char *name)
{
    const struct profile_counter *counter = region_counter(region, name);
    return counter && !counter_missing(region, counter) ? counter : NULL;
}

/* The event whose spread is explained beside that of time. */
static const struct profile_counter *leading_event(const struct profile_region *region)
{
    const struct profile_counter *event = counted(region, "instructions");
    array_each (counter, &region->counters)
        if (!event && counter->source == SOURCE_PMU && !counter_missing(region, counter))
            event = counter;
    return event;
}

static void print_kinds(const struct terminal *terminal, const struct profile_region *region,
                        const struct profile_counter *time, const struct profile_counter *event)
{
    const struct column columns[] = {
        {"passes", COLUMN_TEXT},
        {"number", COLUMN_NUMBER},
        {"mean time", COLUMN_NUMBER},
        {"min", COLUMN_NUMBER | COLUMN_OPTIONAL},
        {"max", COLUMN_NUMBER | COLUMN_OPTIONAL},
        {"spread", COLUMN_NUMBER},
        {event ? event->name : "", COLUMN_NUMBER | COLUMN_OPTIONAL},
    };
    struct table table = {columns, LENGTH(columns) - !event, .cells = {0}};
    struct spread_shares spread = counter_spread(time);
    for (enum pass_kind kind = 0; kind < PASS_KINDS; kind++) {
        const struct moments *moments = &time->kinds[kind];
        if (!moments->passes)
            continue;
        table_add(&table, kind == PASS_CLEAN
                              ? kind_words[kind]
                              : arena_printf(&table.arena, "with %s", kind_words[kind]));
        table_add(&table, grouped(region->passes[kind]).text);
        table_add(&table, mean_text(time, moments).text);
        table_add(&table, value_text(time, moments->min).text);
        table_add(&table, value_text(time, moments->max).text);
        table_add(&table, portion_text(spread.shares[kind]).text);
        if (event)
            table_add(&table,
                      event->kinds[kind].passes ? mean_text(event, &event->kinds[kind]).text : "-");
    }
    table_finish(&table, terminal);
}

static void print_counters(const struct terminal *terminal, const struct profile_region *region)
{
    static const struct column columns[] = {
        {"counter", COLUMN_TEXT},
        {"sum", COLUMN_NUMBER | COLUMN_OPTIONAL},
        {"mean", COLUMN_NUMBER},
        {"min", COLUMN_NUMBER | COLUMN_OPTIONAL},
        {"p50", COLUMN_NUMBER},
        {"p99", COLUMN_NUMBER},
        {"max", COLUMN_NUMBER | COLUMN_OPTIONAL},
        {"source", COLUMN_TEXT},
    };
    struct table table = {columns, LENGTH(columns), .cells = {0}};
    uint64_t passes = region_passes(region);
    array_each (counter, &region->counters) {
        if (counter_missing(region, counter))
            continue;
        struct moments total = counter_total(counter);
        const char *source = figure_source_name(counter->source);
        table_add(&table, counter->name);
        table_add(&table, value_text(counter, total.sum).text);
        table_add(&table, mean_text(counter, &total).text);
        table_add(&table, value_text(counter, total.min).text);
        table_add(&table, value_text(counter, counter_percentile(counter, 50)).text);
        table_add(&table, value_text(counter, counter_percentile(counter, 99)).text);
        table_add(&table, value_text(counter, total.max).text);
        table_add(&table, total.passes >= passes
                              ? source
                              : arena_printf(&table.arena, "%s, in %s passes", source,
                                             grouped(total.passes).text));
    }
    table_finish(&table, terminal);
}

static void print_region(const struct terminal *terminal, const struct profile_region *region,
                         bool brief)
{
    FILE *out = terminal->out;
    const struct profile_counter *time = counted(region, "seconds"), *event = leading_event(region);
    uint64_t passes = region_passes(region);
    fputc('\n', out);
    terminal_style(terminal, STYLE_STRONG);
    terminal_say(out, "%s: %s pass%s, %s clean", region->name, grouped(passes).text,
                 passes == 1 ? "" : "es", grouped(region->passes[PASS_CLEAN]).text);
    terminal_style(terminal, STYLE_PLAIN);
    if (!time)
        return;
    struct arena arena = {0};
    if (passes > 1 && !(brief && event))
        terminal_say(out, "%s", spread_sentence(&arena, time));
    if (event)
        terminal_say(out, "%s", spread_sentence(&arena, event));
    arena_free(&arena);
    if (brief)
        return;
    fputc('\n', out);
    print_kinds(terminal, region, time, event);
    fputc('\n', out);
    print_counters(terminal, region);
}

static void print_missing(FILE *out, const struct profile *profile)
{
    remark_array missing = {0};
    array_each (region, &profile->regions.list)
        array_each (counter, &region->counters)
            if (counter->missing || region_passes(region))
                remarks_add(&missing, counter->name, counter_missing(region, counter));
    remarks_finish(&missing, out, "missing");
}

static void print_headline(FILE *out, const struct profile *profile)
{
    uint64_t passes = 0, clean = 0;
    array_each (region, &profile->regions.list) {
        passes += region_passes(region);
        clean += region->passes[PASS_CLEAN];
    }
    size_t count = profile->regions.list.count;
    char *command = text_command_abridged(profile);
    char *rest =
        passes ? xasprintf("; %s were clean", percentage(clean, passes).text) : xstrdup("");
    terminal_say(out, "%s made %s pass%s through %s region%s%s.",
                 *command ? command : "The program", grouped(passes).text, passes == 1 ? "" : "es",
                 grouped(count).text, count == 1 ? "" : "s", rest);
    free(rest);
    free(command);
}

void regions_text(const struct terminal *terminal, const struct profile *profile,
                  const struct report_options *options)
{
    struct rank {
        uint64_t key;
        const struct profile_region *region;
    };
    ARRAY(struct rank) ranks = {0};
    array_each (region, &profile->regions.list) {
        const struct profile_counter *time = counted(region, "seconds");
        array_push(&ranks, (struct rank){~(time ? counter_total(time).sum : 0), region});
    }
    array_sort(&ranks, key);
    print_headline(terminal->out, profile);
    size_t shown = options->top && options->top < ranks.count ? options->top : ranks.count;
    for (size_t i = 0; i < shown; i++)
        print_region(terminal, ranks.items[i].region, options->brief);
    if (shown < ranks.count)
        fprintf(terminal->out, "\n%s more regions take less time; --top 0 shows them all.\n",
                grouped(ranks.count - shown).text);
    array_free(&ranks);
    if (!options->brief)
        print_missing(terminal->out, profile);
}
