/* Why a count varies, as text. */
#include <string.h>

#include "render/table.h"
#include "render/text.h"
#include "render/vary.h"

static const char *const explanations[VARY_CAUSE_LIMIT] = {
    [VARY_RANDOM] = "random numbers, such as the seed of a hash table",
    [VARY_LAYOUT] = "the addresses of the stack, the heap and mappings",
    [VARY_CLOCK] = "what a clock read",
    [VARY_PID] = "the process id",
    [VARY_THREADS] = "the order in which threads ran, which cannot be pinned",
    [VARY_SPIN] = "a loop that waits for another thread; blocking instead would steady it",
    [VARY_OTHER] = "something outside the program, such as its input, files or short reads",
};

static const char *abridged_in(struct arena *arena, const char *text)
{
    char *abridged = text_abridged(text);
    const char *kept = arena_strdup(arena, abridged);
    free(abridged);
    return kept;
}

/* A percentage, unless that would be too small to read. */
static const char *size_of(struct arena *arena, const struct count_range *spread)
{
    uint64_t width = spread->max - spread->min;
    double percent = spread->min ? 100 * (double)width / (double)spread->min : 0;
    if (percent < 0.01)
        return arena_printf(arena, "%s instruction%s", grouped(width).text, width == 1 ? "" : "s");
    return arena_printf(arena, "%.*f%%", percent < 1 ? 2 : 1, percent);
}

static const char *where(struct arena *arena, const struct variation *variation)
{
    uint64_t sum = 0;
    array_each (function, &variation->functions)
        sum += function->max - function->min;
    if (!sum)
        return "";
    const struct varying_function *first = variation->functions.items;
    uint64_t width = first->max - first->min;
    const char *how = width >= sum - sum / 100 ? "all" : width > sum / 2 ? "mostly" : "notably";
    return arena_printf(arena, ", %s in %s", how, abridged_in(arena, first->name));
}

static const char *cause_phrase(struct arena *arena, const struct variation *variation,
                                enum vary_cause cause)
{
    array_each (function, &variation->functions)
        if (cause == VARY_SPIN && function->cause == cause &&
            !strstr(function->name, "sched_yield"))
            return arena_printf(arena, "spin (in %s)", abridged_in(arena, function->name));
    return vary_cause_name(cause);
}

static const char *why(struct arena *arena, const struct variation *variation)
{
    const char *text = NULL;
    array_each (cause, &variation->causes) {
        const char *phrase = cause_phrase(arena, variation, *cause);
        text = text ? arena_printf(arena, "%s, %s", text, phrase) : phrase;
    }
    return text ? arena_printf(arena, "; cause%s: %s", variation->causes.count > 1 ? "s" : "", text)
                : "";
}

static const char *remedy(struct arena *arena, const struct variation *variation)
{
    const struct count_range *usual = &variation->repeatable;
    const struct count_range *all = &variation->with_pid;
    if (!usual->runs)
        return "";
    if (usual->min == usual->max)
        return " With --repeatable it does not vary.";
    if (all->runs && all->min == all->max)
        return " With --repeatable=all it does not vary.";
    return arena_printf(arena, " With --repeatable it still varies by %s.", size_of(arena, usual));
}

static void print_sentence(FILE *out, const struct profile *profile)
{
    const struct variation *variation = &profile->variation;
    const struct count_range *total = &variation->total;
    struct arena arena = {0};
    char *command = text_command_abridged(profile);
    if (total->runs < 2)
        terminal_say(out, "%s ran only once, which cannot show whether it varies.", command);
    else if (total->min == total->max && !variation->functions.count)
        terminal_say(out, "%s does not vary: all %s runs took exactly %s instructions.", command,
                     grouped(total->runs).text, grouped(total->min).text);
    else if (!variation->causes.count && variation->functions.count &&
             variation->functions.items[0].cause == VARY_LAYOUT)
        terminal_say(out,
                     "%s is steady but for %s instructions that depend on alignment, too few to "
                     "matter. --repeatable pins those too.",
                     command, grouped(total->max - total->min).text);
    else
        terminal_say(out, "%s varies by %s%s%s.%s", command, size_of(&arena, total),
                     where(&arena, variation), why(&arena, variation), remedy(&arena, variation));
    free(command);
    arena_free(&arena);
}

static void add_range(struct table *table, uint64_t min, uint64_t max)
{
    table_add(table, grouped(max - min).text);
    table_add(table, grouped(min).text);
    table_add(table, grouped(max).text);
}

static void print_functions(const struct terminal *terminal, const struct variation *variation,
                            size_t top)
{
    static const struct column columns[] = {
        {"spread", COLUMN_NUMBER},
        {"min", COLUMN_NUMBER | COLUMN_OPTIONAL},
        {"max", COLUMN_NUMBER | COLUMN_OPTIONAL},
        {"cause", COLUMN_TEXT},
        {"function", COLUMN_TEXT},
        {"module", COLUMN_TEXT | COLUMN_OPTIONAL},
    };
    struct table table = {columns, LENGTH(columns), .cells = {0}};
    add_range(&table, variation->total.min, variation->total.max);
    table_add(&table, "");
    table_add(&table, arena_printf(&table.arena, "(total, in %s runs)",
                                   grouped(variation->total.runs).text));
    table_add(&table, "");
    for (size_t i = 0; i < variation->functions.count && i < top; i++) {
        const struct varying_function *function = &variation->functions.items[i];
        add_range(&table, function->min, function->max);
        table_add(&table, function->cause == VARY_UNKNOWN ? "-" : vary_cause_name(function->cause));
        table_add(&table, function->name);
        table_add(&table, function->module);
    }
    if (variation->functions.count > top) {
        const char *cells[LENGTH(columns)] = {
            [4] = arena_printf(&table.arena, "(%s more)",
                               grouped(variation->functions.count - top).text)};
        table_add_row(&table, cells);
    }
    fputc('\n', terminal->out);
    table_finish(&table, terminal);
}

static void print_lines(const struct terminal *terminal, const struct variation *variation,
                        size_t top)
{
    static const struct column columns[] = {
        {"spread", COLUMN_NUMBER},
        {"min", COLUMN_NUMBER | COLUMN_OPTIONAL},
        {"max", COLUMN_NUMBER | COLUMN_OPTIONAL},
        {"line", COLUMN_TEXT},
        {"source", COLUMN_TEXT},
    };
    struct table table = {columns, LENGTH(columns), .cells = {0}};
    for (size_t i = 0; i < variation->lines.count && i < top; i++) {
        const struct varying_line *line = &variation->lines.items[i];
        add_range(&table, line->min, line->max);
        table_add(&table, arena_printf(&table.arena, "%s:%u", basename(line->file), line->line));
        table_add(&table, line->text ? line->text + strspn(line->text, " \t") : "");
    }
    fputc('\n', terminal->out);
    table_finish(&table, terminal);
}

void vary_text(const struct terminal *terminal, const struct profile *profile,
               const struct report_options *options)
{
    const struct variation *variation = &profile->variation;
    size_t top = options->top ? options->top : SIZE_MAX;
    print_sentence(terminal->out, profile);
    if (variation->causes.count)
        fputc('\n', terminal->out);
    array_each (cause, &variation->causes)
        terminal_say(terminal->out, "%s: %s", vary_cause_name(*cause), explanations[*cause]);
    if (variation->functions.count)
        print_functions(terminal, variation, top);
    if (variation->lines.count)
        print_lines(terminal, variation, top);
    if (!options->brief) {
        fputc('\n', terminal->out);
        totals_text(terminal, profile);
    }
}

void pinning_text(FILE *out, const struct profile *profile)
{
    const char *pinned = profile_fact(profile, "pinned");
    const char *isa = profile_fact(profile, "isa");
    const char *unpinned = profile_fact(profile, "unpinned");
    if (!pinned && !isa)
        return;
    fputc('\n', out);
    terminal_say(out, "Pinned: %s%s%s%s.", pinned ? pinned : "", pinned && isa ? ", " : "",
                 isa ? "the processor as " : "", isa ? isa : "");
    if (unpinned)
        terminal_say(out, "Used but not pinned: %s.", unpinned);
}
