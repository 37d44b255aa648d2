/* tare events */
#include "render/events.h"
#include "base/nearest.h"
#include "cli/flags.h"

static const struct format {
    const char *name;
    void (*events)(FILE *, const struct event_survey *);
    void (*models)(FILE *);
} formats[] = {
    {"text", events_text, models_text},
    {"json", events_json, models_json},
};

static const struct cpu_model *find_model(const struct command *command, const char *name)
{
    const struct cpu_model *found = catalog_model_named(name);
    struct nearest nearest = {.typed = name};

    if (found)
        return found;
    for (const struct cpu_model *model = cpu_models; model->name; model++)
        nearest_offer(&nearest, model->name);
    if (nearest.best)
        command_misused(command, "unknown model '%s'; did you mean %s?", name, nearest.best);
    command_misused(command, "unknown model '%s'; tare events --models lists them", name);
}

static int run(const struct command *command, char **arguments)
{
    const char *format_name = "text", *model_name = NULL;
    struct event_survey survey = {0};
    bool models = false;
    const struct flag flags[] = {
        {"all", 0, NULL, "add what does not open, and the vendor's and sysfs's names",
         .given = &survey.everything},
        {"model", 0, "NAME", "show another processor's events", .text = &model_name},
        {"models", 0, NULL, "list the processors that tare has tables for", .given = &models},
        {"format", 0, "FORMAT", "text (the default) or json", .text = &format_name},
        {0},
    };
    size_t words = flags_among_operands(command, flags, arguments, SIZE_MAX);
    const struct format *format = &formats[flag_choice(command, "format", format_name, formats)];

    if (models) {
        format->models(stdout);
        return finish_printing(0);
    }
    if (model_name)
        survey.model = find_model(command, model_name);
    for (size_t i = 0; i < words; i++)
        array_push(&survey.words, arguments[i]);
    survey_events(&survey);
    format->events(stdout, &survey);
    array_free(&survey.words);
    survey_free(&survey);
    return finish_printing(0);
}

const struct command events_command = {
    .name = "events",
    .summary = "list and search the events that can be counted here",
    .usage = "[FLAGS] [WORDS...]",
    .description =
        "Opens each portable event, and lists those that work, with the metrics that they\n"
        "allow. With WORDS, it searches names and meanings, the vendor's included, and\n"
        "says why a match does not open.\n",
    .examples = "  tare events\n"
                "  tare events stall\n"
                "  tare events --model skylake --format json\n",
    .failure_status = STATUS_ERROR,
    .run = run,
};
