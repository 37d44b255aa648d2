/* Suggests names in place of one that is no event. */
#include <stdio.h>
#include <string.h>

#include "base/nearest.h"
#include "counters/resolve.h"
#include "counters/vendor.h"

enum {
    MOST_SUGGESTIONS = 3,
    SHORTEST_FRAGMENT = 4,
};

struct candidates {
    struct arena arena;
    text_array names;
};

static void add_candidate(void *context, const char *name, const char *description)
{
    struct candidates *candidates = context;

    (void)description;
    array_push(&candidates->names, arena_strdup(&candidates->arena, name));
}

/* Someone who types hyphens is shown hyphens. */
static void add_portable_names(struct candidates *candidates, bool hyphens)
{
    for (const struct catalog_row *row = catalog_rows; row->name; row++) {
        if (row->kind != ROW_EVENT && row->kind != ROW_ALIAS && row->kind != ROW_METRIC)
            continue;
        char *name = arena_strdup(&candidates->arena, row->name);
        for (char *gap = name; hyphens && (gap = strchr(gap, '_'));)
            *gap = '-';
        array_push(&candidates->names, name);
    }
}

static const char *take_nearest(text_array *names, const char *typed)
{
    struct nearest nearest = {.typed = typed};

    array_each (name, names)
        if (*name)
            nearest_offer(&nearest, *name);
    array_each (name, names)
        if (*name && !nearest.best && strlen(typed) >= SHORTEST_FRAGMENT &&
            strcasestr(*name, typed))
            nearest.best = *name;
    array_each (name, names)
        if (*name == nearest.best)
            *name = NULL;
    return nearest.best;
}

bool event_unknown(const char *text, struct error *error)
{
    struct candidates candidates = {0};
    const char *typed = arena_printf(&candidates.arena, "%.*s", EVENT_NAME_SIZE, text);
    const char *suggestions = "", *name;

    add_portable_names(&candidates, strchr(typed, '-'));
    vendor_each(add_candidate, &candidates);
    for (int i = 0; i < MOST_SUGGESTIONS && (name = take_nearest(&candidates.names, typed)); i++)
        suggestions = arena_printf(&candidates.arena, "%s%s%s", suggestions,
                                   i ? " or " : "did you mean ", name);
    fail(error, "unknown event '%s'; %s%stare events lists them%s", typed, suggestions,
         *suggestions ? "? " : "",
         vendor_available() ? "" : ", and vendors' names need libpfm4 installed");
    array_free(&candidates.names);
    arena_free(&candidates.arena);
    return false;
}
