#include "render/events.h"

#include <string.h>

#include "render/json.h"
#include "render/table.h"
#include "render/text.h"

static size_t count_available(const struct event_survey *survey)
{
    size_t count = 0;

    array_each (event, &survey->events)
        count += !event->missing;
    return count;
}

static void print_sentence(FILE *out, const struct event_survey *survey)
{
    const struct cpu_model *model = survey->machine.pmus[0].model;
    size_t count = count_available(survey);
    const char *what = count == 1 ? "event or metric" : "events and metrics";
    const char *matching = survey->words.count ? "matching " : "";

    if (survey->model)
        terminal_say(out, "%s has %zu %s%s; none was opened.", model->title, count, matching, what);
    else
        terminal_say(out, "%zu %s%s can be counted here, on %s.", count, matching, what,
                     model ? model->title : "a processor that tare has no table for");
}

static void print_available(FILE *out, const struct event_survey *survey)
{
    /* Of another processor, the codes are what is asked for. */
    const struct column columns[] = {
        {"name", COLUMN_WHOLE},
        {"kind", COLUMN_SPARE},
        {"code or formula", survey->model ? COLUMN_OPTIONAL : COLUMN_SPARE},
        {"also", COLUMN_SPARE},
        {"meaning", COLUMN_TEXT}};
    struct table table = {columns, LENGTH(columns), .cells = {0}};
    struct terminal terminal = terminal_for(out);

    array_each (event, &survey->events) {
        const char *also = "";
        if (event->missing)
            continue;
        array_each (spelling, &event->spellings)
            also = arena_printf(&table.arena, "%s%s%s", also, *also ? ", " : "", *spelling);
        table_add(&table, event->name);
        table_add(&table, event->kind);
        table_add(&table, event->formula ? event->formula : event->encoding);
        table_add(&table, also);
        table_add(&table, event->note ? arena_printf(&table.arena, "%s (%s)", event->description,
                                                     event->note)
                                      : event->description);
    }
    fputc('\n', out);
    table_finish(&table, &terminal);
}

/* Under each reason, all the events that it holds for. */
static void print_missing(FILE *out, const struct event_survey *survey)
{
    bool *told = xcalloc(survey->events.count + 1, sizeof *told);

    for (size_t i = 0; i < survey->events.count; i++) {
        const char *reason = survey->events.items[i].missing;
        if (!reason || told[i])
            continue;
        fputc('\n', out);
        terminal_say(out, "Not here: %s", reason);
        for (size_t j = i; j < survey->events.count; j++) {
            const struct surveyed_event *event = &survey->events.items[j];
            if (event->missing && strcmp(event->missing, reason) == 0) {
                terminal_say(out, "  %s", event->name);
                told[j] = true;
            }
        }
    }
    free(told);
}

void events_text(FILE *out, const struct event_survey *survey)
{
    print_sentence(out, survey);
    if (count_available(survey))
        print_available(out, survey);
    print_missing(out, survey);
    if (!survey->unlisted)
        return;
    fprintf(out, "\n%zu more do not open; --all lists them. The first reason:\n", survey->unlisted);
    terminal_say(out, "  %s", survey->why_unlisted);
}

static void write_optional(struct json *json, const char *key, const char *text)
{
    if (text)
        json_text(json, key, text);
}

static void write_events(struct json *json, const char *key, const struct event_survey *survey,
                         bool missing)
{
    json_begin_array(json, key);
    array_each (event, &survey->events) {
        if ((event->missing != NULL) != missing)
            continue;
        json_begin_object(json, NULL);
        json_text(json, "name", event->name);
        json_text(json, "kind", event->kind);
        json_text(json, "description", event->description);
        json_texts(json, "spellings", &event->spellings);
        write_optional(json, "encoding", event->encoding);
        write_optional(json, "formula", event->formula);
        write_optional(json, "note", event->note);
        write_optional(json, "missing", event->missing);
        json_end_object(json);
    }
    json_end_array(json);
}

void events_json(FILE *out, const struct event_survey *survey)
{
    const struct cpu_model *model = survey->machine.pmus[0].model;
    struct json json = {.out = out};

    json_begin_document(&json, "events");
    json_text(&json, "model", model ? model->name : NULL);
    json_bool(&json, "opened", !survey->model);
    write_events(&json, "events", survey, false);
    if (count_available(survey) < survey->events.count)
        write_events(&json, "unavailable", survey, true);
    json_end_object(&json);
}

void models_text(FILE *out)
{
    static const struct column columns[] = {
        {"model", COLUMN_TEXT}, {"counters", COLUMN_NUMBER}, {"processors", COLUMN_TEXT}};
    struct table table = {columns, LENGTH(columns), .cells = {0}};
    struct terminal terminal = terminal_for(out);

    for (const struct cpu_model *model = cpu_models; model->name; model++) {
        table_add(&table, model->name);
        table_add(&table, grouped(model->counters).text);
        table_add(&table, model->title);
    }
    table_finish(&table, &terminal);
}

void models_json(FILE *out)
{
    struct json json = {.out = out};

    json_begin_document(&json, "events");
    json_begin_array(&json, "models");
    for (const struct cpu_model *model = cpu_models; model->name; model++) {
        json_begin_object(&json, NULL);
        json_text(&json, "name", model->name);
        json_text(&json, "description", model->title);
        json_count(&json, "counters", model->counters);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
}
