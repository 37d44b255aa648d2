/* An exact count as text. */
#include <string.h>

#include "base/map.h"
#include "profile/ranking.h"
#include "render/report.h"
#include "render/table.h"
#include "render/text.h"

static void print_sentence(const struct terminal *terminal, const struct profile *profile,
                           uint64_t total, const rank_array *ranks)
{
    struct arena arena = {0};
    const char *rest = "";
    const char *only = profile_fact(profile, "only");
    if (only) {
        char *name = text_abridged(only);
        rest = arena_printf(&arena, " inside %s and its callees", name);
        free(name);
    }
    process_array processes = process_totals(profile);
    if (processes.count > 1)
        rest = arena_printf(&arena, "%s in %s processes", rest, grouped(processes.count).text);
    if (profile->threads.count > processes.count)
        rest = arena_printf(&arena, "%s on %s threads", rest, grouped(profile->threads.count).text);
    array_free(&processes);
    if (ranks->count) {
        const struct profile_function *first = &profile->functions.items[ranks->items[0].index];
        char *name = text_abridged(first->name);
        rest = arena_printf(&arena, "%s, %s of them in %s", rest,
                            percentage(first->instructions, total).text, name);
        free(name);
    }
    char *command = text_command_abridged(profile);
    terminal_headline(terminal, arena_printf(&arena, "%s ran ", command),
                      arena_printf(&arena, "%s %s instruction%s",
                                   profile->partial ? "at least" : "exactly", grouped(total).text,
                                   total == 1 ? "" : "s"),
                      arena_printf(&arena, "%s.", rest));
    free(command);
    arena_free(&arena);
}

static uint64_t name_key(const struct profile_function *function)
{
    return hash_bytes(function->name, strlen(function->name), function->module);
}

/* Static functions can share a name, and then their files tell them apart. */
static const char *distinct_name(struct arena *arena, const struct profile_function *function,
                                 const struct map *name_uses)
{
    if (!function->file || *map_get(name_uses, name_key(function)) == 1)
        return function->name;
    return arena_printf(arena, "%s (%s)", function->name, basename(function->file));
}

static void print_functions(const struct terminal *terminal, const struct profile *profile,
                            uint64_t total, const rank_array *ranks)
{
    static const struct column columns[] = {
        {"inclusive", COLUMN_NUMBER},
        {"instructions", COLUMN_NUMBER},
        {"share", COLUMN_NUMBER | COLUMN_OPTIONAL},
        {"calls", COLUMN_NUMBER},
        {"per call", COLUMN_NUMBER | COLUMN_OPTIONAL},
        {"function", COLUMN_TEXT},
        {"module", COLUMN_TEXT | COLUMN_OPTIONAL},
    };
    bool stacks = profile->contexts.count;
    struct table table = {columns + !stacks, LENGTH(columns) - !stacks, .cells = {0}};
    struct map name_uses = {0};
    array_each (function, &profile->functions)
        if (function->file)
            ++*map_put(&name_uses, name_key(function));
    uint64_t listed = 0;
    array_each (rank, ranks) {
        const struct profile_function *function = &profile->functions.items[rank->index];
        listed += function->instructions;
        if (stacks)
            table_add(&table, grouped(function->inclusive).text);
        table_add(&table, grouped(function->instructions).text);
        table_add(&table, percentage(function->instructions, total).text);
        table_add(&table,
                  function->flags & FUNCTION_CALLS_UNKNOWN ? "-" : grouped(function->calls).text);
        table_add(&table, ratio(function->instructions, function->calls).text);
        table_add(&table, distinct_name(&table.arena, function, &name_uses));
        table_add(&table, profile_module_name(&profile->modules.items[function->module]));
    }
    size_t others = profile->functions.count - ranks->count;
    if (others) {
        if (stacks)
            table_add(&table, "");
        table_add(&table, grouped(total - listed).text);
        table_add(&table, percentage(total - listed, total).text);
        table_add(&table, "");
        table_add(&table, "");
        table_add(&table, arena_printf(&table.arena, "(%s more)", grouped(others).text));
        table_add(&table, "");
    }
    map_free(&name_uses);
    table_finish(&table, terminal);
}

static void print_threads(const struct terminal *terminal, const struct profile *profile,
                          uint64_t total, size_t top)
{
    static const struct column columns[] = {{"instructions", COLUMN_NUMBER},
                                            {"share", COLUMN_NUMBER},
                                            {"process", COLUMN_NUMBER},
                                            {"thread", COLUMN_NUMBER}};
    struct table table = {columns, LENGTH(columns), .cells = {0}};
    rank_array ranks = rank_threads(profile, top);
    array_each (rank, &ranks) {
        const struct profile_thread *thread = &profile->threads.items[rank->index];
        table_add(&table, grouped(thread->instructions).text);
        table_add(&table, percentage(thread->instructions, total).text);
        table_add(&table, arena_printf(&table.arena, "%d", thread->pid));
        table_add(&table, arena_printf(&table.arena, "%d", thread->tid));
    }
    array_free(&ranks);
    table_finish(&table, terminal);
}

void count_text(const struct terminal *terminal, const struct profile *profile,
                const struct report_options *options)
{
    const struct figure *instructions = profile_total(profile, "instructions");
    if (!instructions || !instructions->is_count) {
        totals_text(terminal, profile);
        return;
    }
    rank_array ranks = rank_functions(profile, options->top);
    print_sentence(terminal, profile, instructions->count, &ranks);
    if (!options->brief) {
        fputc('\n', terminal->out);
        totals_text(terminal, profile);
    }
    if (ranks.count) {
        fputc('\n', terminal->out);
        print_functions(terminal, profile, instructions->count, &ranks);
    }
    if (!options->brief && profile->threads.count > 1) {
        fputc('\n', terminal->out);
        print_threads(terminal, profile, instructions->count, options->top);
    }
    array_free(&ranks);
}
