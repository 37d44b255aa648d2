#include "profile/ranking.h"
#include "render/json.h"
#include "render/memory.h"
#include "render/regions.h"
#include "render/report.h"
#include "render/sample_data.h"
#include "render/stat.h"
#include "render/vary.h"

static void write_callers(struct json *json, const struct profile *profile, uint32_t callee)
{
    size_t count;
    const struct profile_call *calls = profile_callers(profile, callee, &count);
    json_begin_array(json, "callers");
    for (size_t i = 0; i < count; i++) {
        const struct profile_function *caller = &profile->functions.items[calls[i].caller];
        json_begin_object(json, NULL);
        json_text(json, "id", caller->id);
        json_text(json, "name", caller->name);
        json_count(json, "calls", calls[i].calls);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_function(struct json *json, const struct profile *profile, uint32_t index)
{
    const struct profile_function *function = &profile->functions.items[index];
    json_begin_object(json, NULL);
    json_text(json, "id", function->id);
    json_text(json, "name", function->name);
    json_text(json, "module", profile_module_name(&profile->modules.items[function->module]));
    if (function->file)
        json_text(json, "file", function->file);
    if (function->line)
        json_count(json, "line", function->line);
    if (profile_total(profile, "instructions")) {
        if (function->flags & FUNCTION_CALLS_UNKNOWN)
            json_text(json, "calls", NULL);
        else
            json_count(json, "calls", function->calls);
        json_count(json, "instructions", function->instructions);
        if (profile->contexts.count)
            json_count(json, "inclusive", function->inclusive);
        json_count(json, "rep_iterations", function->rep_iterations);
        write_callers(json, profile, index);
    }
    if (profile->sampling.event)
        samples_json(json, &profile->sampling, function->samples, function->sample_weight);
    if (profile->memory.functions.count)
        memory_cost_json(json, &profile->memory, &profile->memory.functions.items[index]);
    json_end_object(json);
}

static void write_functions(struct json *json, const struct profile *profile, size_t top)
{
    rank_array ranks = rank_functions(profile, top);
    json_begin_array(json, "functions");
    array_each (rank, &ranks)
        write_function(json, profile, rank->index);
    json_end_array(json);
    array_free(&ranks);
}

static void write_threads(struct json *json, const struct profile *profile)
{
    json_begin_array(json, "threads");
    array_each (thread, &profile->threads) {
        json_begin_object(json, NULL);
        json_signed(json, "pid", thread->pid);
        json_signed(json, "tid", thread->tid);
        json_count(json, "instructions", thread->instructions);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_processes(struct json *json, const struct profile *profile)
{
    process_array processes = process_totals(profile);
    json_begin_array(json, "processes");
    array_each (process, &processes) {
        json_begin_object(json, NULL);
        json_signed(json, "pid", process->pid);
        json_count(json, "threads", process->threads);
        json_count(json, "instructions", process->instructions);
        json_end_object(json);
    }
    json_end_array(json);
    array_free(&processes);
}

static void write_modules(struct json *json, const struct profile *profile)
{
    json_begin_array(json, "modules");
    array_each (module, &profile->modules) {
        json_begin_object(json, NULL);
        json_text(json, "name", profile_module_name(module));
        json_text(json, "path", module->path);
        if (module->build_id)
            json_text(json, "build_id", module->build_id);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_summary(struct json *json, const struct profile *profile)
{
    json_texts(json, "command", &profile->command);
    if (!is_of_regions(profile)) /* libtare never learns the status */
        json_signed(json, "exit", profile->exit_status);
    if (profile->signal)
        json_signed(json, "signal", profile->signal);
    json_bool(json, "partial", profile->partial);
    if (profile_fact(profile, "only"))
        json_text(json, "only", profile_fact(profile, "only"));
    json_texts(json, "warnings", &profile->warnings);
    json_begin_object(json, "conditions");
    array_each (fact, &profile->facts)
        json_text(json, fact->name, fact->value);
    json_end_object(json);
    json_begin_object(json, "totals");
    array_each (total, &profile->totals)
        json_figure(json, total->name, &total->figure);
    json_end_object(json);
}

void report_json(FILE *out, const struct profile *profile, const struct report_options *options)
{
    struct json json = {.out = out};
    json_begin_document(&json, profile->kind);
    write_summary(&json, profile);
    if (profile->stat.runs)
        stat_json(&json, &profile->stat);
    if (profile->variation.total.runs)
        variation_json(&json, &profile->variation);
    if (profile->functions.count)
        write_functions(&json, profile, options->top);
    if (profile->threads.count) {
        write_threads(&json, profile);
        write_processes(&json, profile);
    }
    if (profile->memory.measured)
        memory_json(&json, profile);
    if (profile->regions.list.count || is_of_regions(profile))
        regions_json(&json, profile);
    if (profile->modules.count)
        write_modules(&json, profile);
    json_end_object(&json);
}
