#include "counters/sysfs.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "counters/core/setting.h"

enum {
    MOST_CPUS = 1 << 14
};

static bool matches(const char *pattern, const char *name)
{
    size_t stem = strlen(pattern) - 1;

    if (pattern[stem] != 'N')
        return strcmp(pattern, name) == 0;
    return strncmp(pattern, name, stem) == 0 && name[stem] &&
           !name[stem + strspn(name + stem, "0123456789")];
}

/* Names with a dot are directories, or an event's scale and unit. */
static text_array list(const char *path, const char *pattern, struct arena *arena)
{
    text_array names = {0};
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, versionsort);

    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (!strchr(name, '.') && (!pattern || matches(pattern, name)))
            array_push(&names, arena_strdup(arena, name));
        free(entries[i]);
    }
    if (count >= 0)
        free(entries);
    return names;
}

text_array sysfs_pmus(const char *root, const char *pattern, struct arena *arena)
{
    return list(arena_printf(arena, "%s" PMU_DIRECTORY, root), pattern, arena);
}

text_array sysfs_events(const char *root, const char *pmu, struct arena *arena)
{
    return list(arena_printf(arena, "%s" PMU_DIRECTORY "/%s/events", root, pmu), NULL, arena);
}

/* Takes the next part of a list such as "0-7,32-35". */
static bool next_range(const char **text, unsigned long *first, unsigned long *last)
{
    char *end;

    if (!isdigit((unsigned char)**text))
        return false;
    *first = *last = strtoul(*text, &end, 10);
    if (*end == '-')
        *last = strtoul(end + 1, &end, 10);
    *text = end + (*end == ',');
    return true;
}

static __u64 *config_named(struct perf_event_attr *attr, const char *name)
{
    if (strcmp(name, "config") == 0)
        return &attr->config;
    if (strcmp(name, "config1") == 0)
        return &attr->config1;
    return strcmp(name, "config2") == 0 ? &attr->config2 : NULL;
}

/* Spreads a value over the bits of a format such as "config:0-7,32-35". False if it is too big. */
static bool place(char *format, uint64_t value, struct perf_event_attr *attr)
{
    __u64 *config = config_named(attr, strsep(&format, ":"));
    const char *bits = format;
    unsigned long first, last;

    if (!config || !bits)
        return false;
    while (next_range(&bits, &first, &last))
        for (unsigned long bit = first; bit <= last && bit < 64; bit++, value >>= 1)
            *config = (*config & ~(1ULL << bit)) | (value & 1) << bit;
    return value == 0;
}

static bool read_value(const char *text, uint64_t *value)
{
    char *end;

    errno = 0;
    *value = strtoull(text, &end, 0);
    return isdigit((unsigned char)*text) && !*end && !errno;
}

struct encoding {
    const char *root, *pmu;
    struct perf_event_attr *attr;
    struct error *error;
    bool inside_event;
};

static bool apply_terms(struct encoding encoding, const char *terms);

static bool apply_term(struct encoding e, const char *name, const char *value_text)
{
    char text[256];
    uint64_t value = 1;

    if (!value_text && !e.inside_event &&
        setting_text(text, sizeof text, e.root, PMU_DIRECTORY "/%s/events/%s", e.pmu, name)) {
        e.inside_event = true;
        return apply_terms(e, text);
    }
    /* The kernel writes ? for a value that the user is to add. */
    if (value_text && e.inside_event && strcmp(value_text, "?") == 0)
        return true;
    if (value_text && !read_value(value_text, &value))
        return fail(e.error, "%s needs a number, not '%s'", name, value_text);
    if (config_named(e.attr, name))
        snprintf(text, sizeof text, "%s:0-63", name);
    else if (!setting_text(text, sizeof text, e.root, PMU_DIRECTORY "/%s/format/%s", e.pmu, name))
        return fail(e.error, "%s has no event or field '%s'; see " PMU_DIRECTORY "/%s", e.pmu, name,
                    e.pmu);
    return place(text, value, e.attr) ||
           fail(e.error, "%#llx does not fit in %s; see " PMU_DIRECTORY "/%s/format",
                (unsigned long long)value, name, e.pmu);
}

static bool apply_terms(struct encoding encoding, const char *terms)
{
    char *copy = xstrdup(terms), *rest = copy;
    bool applied = true;

    for (char *term; applied && (term = strsep(&rest, ","));) {
        const char *name = strsep(&term, "=");
        applied = apply_term(encoding, name, term);
    }
    free(copy);
    return applied;
}

bool sysfs_encode(const char *root, const char *pmu, const char *terms,
                  struct perf_event_attr *attr, struct error *error)
{
    long type = setting_number(-1, root, PMU_DIRECTORY "/%s/type", pmu);

    *attr = (struct perf_event_attr){.size = sizeof *attr, .type = (uint32_t)type};
    if (type < 0)
        return fail(error, "this machine has no PMU named '%s'; see " PMU_DIRECTORY, pmu);
    return apply_terms((struct encoding){root, pmu, attr, error, false}, terms);
}

double sysfs_scale(const char *root, const char *pmu, const char *event)
{
    char text[64];

    setting_text(text, sizeof text, root, PMU_DIRECTORY "/%s/events/%s.scale", pmu, event);
    double scale = strtod(text, NULL);
    return scale > 0 ? scale : 1;
}

cpu_array sysfs_cpus(const char *root, const char *pmu)
{
    cpu_array cpus = {0};
    char text[4096];
    unsigned long first, last;

    setting_text(text, sizeof text, root, PMU_DIRECTORY "/%s/cpumask", pmu);
    for (const char *rest = text; next_range(&rest, &first, &last);)
        for (unsigned long cpu = first; cpu <= last && cpu < MOST_CPUS; cpu++)
            array_push(&cpus, (int)cpu);
    return cpus;
}
