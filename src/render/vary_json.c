#include "render/vary.h"

static void write_spread(struct json *json, const struct count_range *spread)
{
    json_count(json, "runs", spread->runs);
    json_count(json, "min", spread->min);
    json_count(json, "max", spread->max);
}

static void write_experiment(struct json *json, const char *key, const struct count_range *spread)
{
    if (!spread->runs)
        return;
    json_begin_object(json, key);
    write_spread(json, spread);
    json_end_object(json);
}

static void write_function(struct json *json, const struct varying_function *function)
{
    json_begin_object(json, NULL);
    json_text(json, "id", function->id);
    json_text(json, "name", function->name);
    json_text(json, "module", function->module);
    json_count(json, "min", function->min);
    json_count(json, "max", function->max);
    if (function->cause != VARY_UNKNOWN)
        json_text(json, "cause", vary_cause_name(function->cause));
    json_end_object(json);
}

static void write_line(struct json *json, const struct varying_line *line, const char *function)
{
    json_begin_object(json, NULL);
    json_text(json, "function", function);
    json_text(json, "file", line->file);
    json_count(json, "line", line->line);
    if (line->text)
        json_text(json, "source", line->text);
    json_count(json, "min", line->min);
    json_count(json, "max", line->max);
    json_end_object(json);
}

void variation_json(struct json *json, const struct variation *variation)
{
    json_begin_object(json, "variation");
    write_spread(json, &variation->total);
    json_begin_array(json, "causes");
    array_each (cause, &variation->causes)
        json_text(json, NULL, vary_cause_name(*cause));
    json_end_array(json);
    write_experiment(json, "repeatable", &variation->repeatable);
    write_experiment(json, "repeatable_all", &variation->with_pid);
    json_begin_array(json, "functions");
    array_each (function, &variation->functions)
        write_function(json, function);
    json_end_array(json);
    json_begin_array(json, "lines");
    array_each (line, &variation->lines)
        write_line(json, line, variation->functions.items[line->function].name);
    json_end_array(json);
    json_end_object(json);
}
