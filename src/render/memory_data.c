/* A memory profile for scripts and spreadsheets. */
#include "profile/sampling.h"
#include "render/memory.h"
#include "render/peak.h"

void memory_cost_json(struct json *json, const struct memory_use *use,
                      const struct memory_cost *cost)
{
    json_figure(json, "memory_stall", &cost->stall);
    if (memory_cost_is_timed(cost))
        json_double(json, "memory_stall_seconds", cost->stalled_seconds);
    if (use->modelled) {
        json_count(json, "memory_read_bytes", cost->read_bytes);
        json_count(json, "memory_write_bytes", cost->write_bytes);
    }
}

static void write_lines(struct json *json, const struct profile *profile)
{
    json_begin_array(json, "lines");
    array_each (line, &profile->memory.lines) {
        json_begin_object(json, NULL);
        json_text(json, "file", line->file);
        json_count(json, "line", line->line);
        json_text(json, "function", profile->functions.items[line->function].name);
        memory_cost_json(json, &profile->memory, &line->cost);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_intervals(struct json *json, const struct memory_use *use)
{
    json_begin_array(json, "intervals");
    array_each (interval, &use->intervals) {
        json_begin_object(json, NULL);
        json_double(json, "start", interval->start);
        json_double(json, "end", interval->end);
        json_figure(json, "memory_stall", &interval->stall);
        json_figure(json, "memory_bandwidth", &interval->bandwidth);
        json_end_object(json);
    }
    json_end_array(json);
}

void memory_json(struct json *json, const struct profile *profile)
{
    const struct memory_use *use = &profile->memory;
    struct arena arena = {0};
    json_begin_object(json, "memory");
    json_text(json, "summary", memory_answer(&arena, profile));
    json_text(json, "verdict", memory_verdict_name(use->verdict));
    json_bool(json, "modelled", use->modelled);
    json_text(json, "traffic_scope", traffic_scope_name(use->scope));
    if (use->peak > 0)
        json_double(json, "peak_bytes_per_second", use->peak);
    if (use->peak_threads)
        json_count(json, "peak_threads", use->peak_threads);
    if (use->intervals.count)
        write_intervals(json, use);
    if (use->lines.count)
        write_lines(json, profile);
    json_end_object(json);
    json_begin_object(json, "peak");
    peak_json(json, &profile->peak);
    json_end_object(json);
    arena_free(&arena);
}

static void write_known(struct csv *csv, bool known, double value)
{
    if (known)
        csv_double(csv, value);
    else
        csv_text(csv, NULL);
}

void memory_csv(struct csv *csv, const struct profile *profile, size_t top)
{
    const struct memory_use *use = &profile->memory;
    csv_headings(csv, (const char *const[]){"name", "module", "file", "id", "seconds",
                                            "memory_stall_seconds", "memory_stall", "low", "high",
                                            use->modelled ? "memory_read_bytes" : NULL,
                                            "memory_write_bytes", NULL});
    rank_array ranks = memory_ranks(profile, top);
    array_each (rank, &ranks) {
        const struct profile_function *function = &profile->functions.items[rank->index];
        const struct memory_cost *cost = &use->functions.items[rank->index];
        struct figure seconds = sampling_seconds(&profile->sampling, function->sample_weight);
        csv_text(csv, function->name);
        csv_text(csv, profile_module_name(&profile->modules.items[function->module]));
        csv_text(csv, function->file);
        csv_text(csv, function->id);
        write_known(csv, profile->sampling.measures_time && !seconds.missing, seconds.value);
        write_known(csv, memory_cost_is_timed(cost), cost->stalled_seconds);
        write_known(csv, !cost->stall.missing, cost->stall.value);
        write_known(csv, !cost->stall.missing, cost->stall.low);
        write_known(csv, !cost->stall.missing, cost->stall.high);
        if (use->modelled) {
            csv_count(csv, cost->read_bytes);
            csv_count(csv, cost->write_bytes);
        }
        csv_end_row(csv);
    }
    array_free(&ranks);
}
