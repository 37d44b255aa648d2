/* A sampled run as text. */
#include <string.h>

#include "profile/ranking.h"
#include "profile/sampling.h"
#include "render/report.h"
#include "render/table.h"
#include "render/text.h"

static const char *method(struct arena *arena, const char *event)
{
    if (strcmp(event, "ptrace") == 0)
        return "by ptrace";
    return arena_printf(arena, "on %s", strcmp(event, "cpu-clock") == 0 ? "the CPU clock" : event);
}

static const char *share_range(struct arena *arena, const struct figure *share)
{
    return arena_printf(arena, "%.1f%% to %.1f%%", 100 * share->low, 100 * share->high);
}

static void print_sentence(const struct terminal *terminal, const struct profile *profile,
                           const struct profile_function *first)
{
    const struct profile_sampling *sampling = &profile->sampling;
    struct figure share = sampling_share(sampling, first ? first->sample_weight : 0);
    struct arena arena = {0};
    char *command = text_command_abridged(profile), *name = text_abridged(first ? first->name : "");
    const char *how = method(&arena, sampling->event);
    if (share.missing)
        terminal_say(terminal->out,
                     "%s gave no samples %s; run it for longer, raise -F, or use tare count.",
                     command, how);
    else if (sampling->measures_time)
        terminal_say(terminal->out,
                     "%s spent %.1f%% of %.3f s in user mode in %s (%s, from %s sample%s %s).",
                     command, 100 * share.value, sampling->seconds, name,
                     share_range(&arena, &share), grouped(sampling->samples).text,
                     sampling->samples == 1 ? "" : "s", how);
    else
        terminal_say(terminal->out, "%s had %.1f%% of its %s in %s (%s, from %s sample%s).",
                     command, 100 * share.value, sampling->event, name, share_range(&arena, &share),
                     grouped(sampling->samples).text, sampling->samples == 1 ? "" : "s");
    free(name);
    free(command);
    arena_free(&arena);
}

static void add_cost(struct table *table, const struct profile_sampling *sampling, uint64_t samples,
                     uint64_t weight)
{
    struct figure share = sampling_share(sampling, weight);
    table_add(table, sampling->measures_time
                         ? arena_printf(&table->arena, "%.4f", share.value * sampling->seconds)
                         : grouped(weight).text);
    table_add(table, percentage(weight, sampling->weight).text);
    table_add(table, share_range(&table->arena, &share));
    table_add(table, grouped(samples).text);
}

static void print_functions(const struct terminal *terminal, const struct profile *profile,
                            const rank_array *ranks)
{
    const struct profile_sampling *sampling = &profile->sampling;
    const struct column columns[] = {
        {sampling->measures_time ? "seconds" : "events", COLUMN_NUMBER},
        {"share", COLUMN_NUMBER},
        {"95% interval", COLUMN_NUMBER | COLUMN_OPTIONAL},
        {"samples", COLUMN_NUMBER | COLUMN_OPTIONAL},
        {"function", COLUMN_TEXT},
        {"module", COLUMN_TEXT | COLUMN_OPTIONAL},
    };
    struct table table = {columns, LENGTH(columns), .cells = {0}};
    uint64_t samples_left = sampling->samples, weight_left = sampling->weight;
    array_each (rank, ranks) {
        const struct profile_function *function = &profile->functions.items[rank->index];
        samples_left -= function->samples;
        weight_left -= function->sample_weight;
        add_cost(&table, sampling, function->samples, function->sample_weight);
        table_add(&table, function->name);
        table_add(&table, profile_module_name(&profile->modules.items[function->module]));
    }
    size_t others = profile->functions.count - ranks->count;
    if (others) {
        add_cost(&table, sampling, samples_left, weight_left);
        table_add(&table, arena_printf(&table.arena, "(%s more)", grouped(others).text));
        table_add(&table, "");
    }
    table_finish(&table, terminal);
}

void sample_text(const struct terminal *terminal, const struct profile *profile,
                 const struct report_options *options)
{
    if (!profile->sampling.event) {
        totals_text(terminal, profile);
        return;
    }
    rank_array ranks = rank_functions(profile, options->top);
    print_sentence(terminal, profile,
                   ranks.count ? &profile->functions.items[ranks.items[0].index] : NULL);
    if (!options->brief) {
        fputc('\n', terminal->out);
        totals_text(terminal, profile);
    }
    if (ranks.count) {
        fputc('\n', terminal->out);
        print_functions(terminal, profile, &ranks);
    }
    array_free(&ranks);
}
