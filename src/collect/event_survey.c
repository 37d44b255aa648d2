#include "collect/event_survey.h"

#include <string.h>

#include "collect/usage.h"
#include "counters/formula.h"
#include "counters/sysfs.h"
#include "counters/vendor.h"

static const char *replaced(struct arena *arena, const char *text, const char *any_of, char with)
{
    char *copy = arena_strdup(arena, text);

    for (char *found = copy; (found = strpbrk(found, any_of)); found++)
        *found = with;
    return copy;
}

static bool mentions(struct arena *arena, const char *text, const char *word)
{
    return text && strcasestr(replaced(arena, text, "-.:", '_'), replaced(arena, word, "-.:", '_'));
}

static bool matches(struct event_survey *survey, const struct surveyed_event *event)
{
    struct arena *arena = &survey->set.arena;

    array_each (word, &survey->words) {
        bool found =
            mentions(arena, event->name, *word) || mentions(arena, event->description, *word);
        array_each (spelling, &event->spellings)
            found = found || mentions(arena, *spelling, *word);
        if (!found)
            return false;
    }
    return true;
}

static const char *encoding_of(struct arena *arena, const struct resolved_event *event)
{
    static const char *const types[] = {"hardware", "software", "tracepoint", "cache"};
    const struct perf_event_attr *attr = &event->parts.items[0].event.attr;
    const char *text = attr->type < LENGTH(types)
                           ? arena_printf(arena, "%s:%#llx", types[attr->type], attr->config)
                           : arena_printf(arena, "%#llx", attr->config);

    if (attr->config1)
        text = arena_printf(arena, "%s,config1=%#llx", text, attr->config1);
    if (event->parts.count > 1)
        text = arena_printf(arena, "%s and %zu more", text, event->parts.count - 1);
    return text;
}

static void try_event(struct event_survey *survey, struct surveyed_event *event)
{
    struct arena *arena = &survey->set.arena;
    struct counter_set one = {&survey->machine, .permissions = survey->set.permissions,
                              .knows_permissions = true};
    struct error error;
    size_t index;

    if (set_add(&one, (struct listed_event){.text = event->name}, &index, &error)) {
        const struct set_event *tried = &one.events.items[index];
        if (!survey->model)
            set_open(&one, &(pid_t){0}, 1, false);
        if (tried->resolved.parts.count)
            event->encoding = encoding_of(arena, &tried->resolved);
        if (tried->missing)
            event->missing = arena_strdup(arena, tried->missing);
        event->note = tried->resolved.note;
    } else {
        event->missing = arena_strdup(arena, error.message);
    }
    set_free(&one);
}

static void add_spellings(struct event_survey *survey, const struct catalog_row *row,
                          struct surveyed_event *event)
{
    struct arena *arena = &survey->set.arena;
    const struct catalog_row *code =
        catalog_find(ROW_CODE, survey->machine.pmus[0].model, row->name);

    if (code && code->text)
        array_push(&event->spellings, code->text);
    if (row->origin < ORIGIN_MODEL && strchr(row->name, '_') && !strstr(row->name, "seconds"))
        array_push(&event->spellings, replaced(arena, row->name, "_", '-'));
    for (const struct catalog_row *alias = catalog_rows; alias->name; alias++)
        if (alias->kind == ROW_ALIAS && strcmp(alias->text, row->name) == 0)
            array_push(&event->spellings, replaced(arena, alias->name, "_", '-'));
}

/* Another model's uncore cannot be looked up in this machine's sysfs. */
static void describe_uncore(struct event_survey *survey, struct surveyed_event *event)
{
    const struct catalog_row *row = catalog_find(ROW_UNCORE, survey->model, event->name);

    if (row)
        event->encoding = row->model
                              ? arena_printf(&survey->set.arena, "%s/%s/", row->pmu, row->text)
                              : "if sysfs has it";
}

static struct surveyed_event portable_event(struct event_survey *survey,
                                            const struct catalog_row *row)
{
    struct surveyed_event event = {.name = row->name, .description = row->text};

    event.kind = row->origin == ORIGIN_SOFTWARE ? "software"
                 : row->origin == ORIGIN_UNCORE ? "uncore"
                                                : "hardware";
    add_spellings(survey, row, &event);
    if (survey->model && row->origin == ORIGIN_UNCORE)
        describe_uncore(survey, &event);
    else
        try_event(survey, &event);
    if (survey->model && !event.encoding)
        event.missing = "this model has no such event";
    if (event.missing && usage_named(row->name) != USAGE_NONE) {
        event.kind = "usage";
        event.encoding = "resource usage";
        event.missing = NULL;
    }
    return event;
}

static struct surveyed_event metric(struct event_survey *survey, const struct catalog_row *row)
{
    const struct catalog_row *formula_row =
        catalog_find(ROW_FORMULA, survey->machine.pmus[0].model, row->name);
    struct surveyed_event event = {.name = row->name, .description = row->text, .kind = "metric"};
    struct formula formula;

    if (!formula_row) {
        event.missing = "tare has no formula for it on this processor; write one with --metric";
        return event;
    }
    event.formula = formula_row->text;
    event.note = formula_row->note;
    formula_parse(&formula, event.formula);
    array_each (name, &formula.names)
        array_each (operand, &survey->events)
            if (!event.missing && strcmp(operand->name, name->text) == 0)
                event.missing = operand->missing;
    formula_free(&formula);
    return event;
}

static void add_if_wanted(struct event_survey *survey, const char *name, const char *kind,
                          const char *description)
{
    struct surveyed_event event = {.name = name, .description = description, .kind = kind};

    if (!matches(survey, &event))
        return;
    event.name = arena_strdup(&survey->set.arena, name);
    event.description = arena_strdup(&survey->set.arena, description);
    try_event(survey, &event);
    array_push(&survey->events, event);
}

static void add_vendor_event(void *survey, const char *name, const char *description)
{
    add_if_wanted(survey, name, "vendor", description);
}

static void add_sysfs_events(struct event_survey *survey)
{
    struct arena *arena = &survey->set.arena;
    text_array pmus = sysfs_pmus("", NULL, arena);

    array_each (pmu, &pmus) {
        text_array names = sysfs_events("", *pmu, arena);
        array_each (name, &names)
            add_if_wanted(survey, arena_printf(arena, "%s/%s/", *pmu, *name), "sysfs", "");
        array_free(&names);
    }
    array_free(&pmus);
}

static void keep_wanted(struct event_survey *survey, bool missing_too)
{
    size_t kept = 0;

    array_each (event, &survey->events) {
        if (matches(survey, event) && (!event->missing || missing_too)) {
            survey->events.items[kept++] = *event;
            continue;
        }
        if (!survey->model && !missing_too && !survey->unlisted++)
            survey->why_unlisted = event->missing;
        array_free(&event->spellings);
    }
    survey->events.count = kept;
}

void survey_events(struct event_survey *survey)
{
    bool thorough = survey->everything || survey->words.count;

    if (survey->model) {
        machine_imagine(&survey->machine, survey->model);
        vendor_assume(survey->model->libpfm);
    } else {
        machine_detect(&survey->machine);
    }
    permissions_read(&survey->set.permissions, "");
    for (const struct catalog_row *row = catalog_rows; row->name; row++) {
        if (row->kind != ROW_EVENT && row->kind != ROW_METRIC)
            continue;
        struct surveyed_event event =
            row->kind == ROW_EVENT ? portable_event(survey, row) : metric(survey, row);
        array_push(&survey->events, event);
    }
    if (thorough && !survey->model)
        add_sysfs_events(survey);
    if (survey->everything || (thorough && survey->machine.has_pmu))
        vendor_each(add_vendor_event, survey);
    keep_wanted(survey, thorough && !survey->model);
}

void survey_free(struct event_survey *survey)
{
    array_each (event, &survey->events)
        array_free(&event->spellings);
    array_free(&survey->events);
    set_free(&survey->set);
}
