#include "profile/profile.h"

#include <string.h>

#include "base/map.h"
#include "base/sort.h"

void profile_free(struct profile *profile)
{
    array_each (module, &profile->modules) {
        array_free(&module->code);
        array_free(&module->runs);
        array_free(&module->parts);
        array_free(&module->lines);
        array_free(&module->source_files);
        array_free(&module->sources);
    }
    array_free(&profile->command);
    array_free(&profile->warnings);
    array_free(&profile->facts);
    array_free(&profile->environment);
    array_free(&profile->totals);
    array_free(&profile->threads);
    array_free(&profile->modules);
    array_free(&profile->functions);
    array_free(&profile->calls);
    array_free(&profile->sampling.sites);
    array_free(&profile->contexts);
    variation_free(&profile->variation);
    memory_use_free(&profile->memory);
    peak_free(&profile->peak);
    stat_record_free(&profile->stat);
    regions_free(&profile->regions);
    arena_free(&profile->arena);
    *profile = (struct profile){0};
}

void profile_warn(struct profile *profile, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    bool repeated = false;
    array_each (warning, &profile->warnings)
        repeated |= strcmp(*warning, text) == 0;
    if (!repeated)
        array_push(&profile->warnings, arena_strdup(&profile->arena, text));
    free(text);
}

void profile_set_total(struct profile *profile, const char *name, struct figure figure)
{
    if (figure.missing)
        figure.missing = arena_strdup(&profile->arena, figure.missing);
    array_each (total, &profile->totals) {
        if (strcmp(total->name, name) == 0) {
            total->figure = figure;
            return;
        }
    }
    array_push(&profile->totals,
               (struct profile_total){arena_strdup(&profile->arena, name), figure});
}

const struct figure *profile_total(const struct profile *profile, const char *name)
{
    array_each (total, &profile->totals)
        if (strcmp(total->name, name) == 0)
            return &total->figure;
    return NULL;
}

void profile_set_fact(struct profile *profile, const char *name, const char *value)
{
    value = arena_strdup(&profile->arena, value);
    array_each (fact, &profile->facts) {
        if (strcmp(fact->name, name) == 0) {
            fact->value = value;
            return;
        }
    }
    array_push(&profile->facts, (struct profile_fact){arena_strdup(&profile->arena, name), value});
}

const char *profile_fact(const struct profile *profile, const char *name)
{
    array_each (fact, &profile->facts)
        if (strcmp(fact->name, name) == 0)
            return fact->value;
    return NULL;
}

void profile_set_environment(struct profile *profile, char *const *environment)
{
    profile->environment.count = 0;
    for (; environment && *environment; environment++) {
        const char *equals = strchr(*environment, '=');
        if (!equals)
            continue;
        struct profile_variable variable = {
            .name = arena_text(&profile->arena, *environment, (size_t)(equals - *environment)),
            .value_hash = (uint16_t)hash_text(equals + 1),
        };
        array_push(&profile->environment, variable);
    }
}

const char *profile_module_name(const struct profile_module *module)
{
    const char *slash = strrchr(module->path, '/');
    return slash ? slash + 1 : module->path;
}

const struct profile_line *profile_line_at(const struct profile_module *module, uint64_t address)
{
    size_t rows = array_count_up_to(&module->lines, address, address);
    return rows && module->lines.items[rows - 1].line ? &module->lines.items[rows - 1] : NULL;
}

const char *profile_source_text(const struct profile_module *module, const struct profile_line *row)
{
    uint64_t key = profile_source_key(row);
    size_t count = array_count_up_to(&module->sources, key, key);
    const struct profile_source *source = count ? &module->sources.items[count - 1] : NULL;
    return source && source->key == key ? source->text : NULL;
}

const struct profile_call *profile_callers(const struct profile *profile, uint32_t callee,
                                           size_t *count)
{
    size_t first = 0;
    for (size_t end = profile->calls.count; first < end;) {
        size_t middle = (first + end) / 2;
        if (profile->calls.items[middle].callee < callee)
            first = middle + 1;
        else
            end = middle;
    }
    *count = 0;
    while (first + *count < profile->calls.count &&
           profile->calls.items[first + *count].callee == callee)
        ++*count;
    return *count ? &profile->calls.items[first] : NULL;
}
