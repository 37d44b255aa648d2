/* Splits a list of events as perf writes it. */
#include <string.h>

#include "counters/resolve.h"

/* Commas between a PMU's two slashes separate terms, not events. */
static size_t event_length(const char *text)
{
    size_t length = 0;

    for (bool in_terms = false; text[length] && (in_terms || !strchr(",{}", text[length]));
         length++)
        in_terms ^= text[length] == '/';
    return length;
}

static const char *take_event(event_list *list, const char **next, struct arena *arena, bool joins)
{
    *next += strspn(*next, " ");
    size_t length = event_length(*next), trimmed = length;

    while (trimmed && (*next)[trimmed - 1] == ' ')
        trimmed--;
    if (!trimmed)
        return "expected an event";
    array_push(list,
               (struct listed_event){arena_text(arena, *next, trimmed), joins, .in_braces = false});
    *next += length;
    return NULL;
}

static const char *take_group(event_list *list, const char **next, struct arena *arena)
{
    size_t first = list->count;

    do {
        ++*next;
        const char *problem = take_event(list, next, arena, list->count > first);
        if (problem)
            return problem;
        array_last(list)->in_braces = true;
    } while (**next == ',');
    if (**next != '}')
        return "expected '}'";
    ++*next;
    int length = **next == ':' ? (int)strcspn(*next, ",{}") : 0;
    for (size_t i = first; i < list->count; i++)
        list->items[i].text = arena_printf(arena, "%s%.*s", list->items[i].text, length, *next);
    *next += length;
    return NULL;
}

bool event_list_parse(event_list *list, const char *text, struct arena *arena, struct error *error)
{
    for (const char *next = text;; next++) {
        next += strspn(next, " ");
        const char *problem =
            *next == '{' ? take_group(list, &next, arena) : take_event(list, &next, arena, false);
        if (!problem && *next && *next != ',')
            problem = "expected ','";
        if (problem)
            return fail(error,
                        "cannot read the events '%.400s': %s at character %td; write a list such "
                        "as page-faults,{cycles,instructions}",
                        text, problem, next - text + 1);
        if (!*next)
            return true;
    }
}
