/* Names what differs between two measurements other than the program. */
#include <string.h>

#include "explain/build.h"

enum {
    MOST_VARIABLES_NAMED = 8
};

#define warn(diff, ...) array_push(&(diff)->warnings, arena_printf(&(diff)->arena, __VA_ARGS__))

static const char *joined(struct arena *arena, const text_array *words, size_t most,
                          const char *separator)
{
    byte_array text = {0};
    for (size_t i = 0; i < words->count && i < most; i++) {
        bytes_append(&text, separator, i ? strlen(separator) : 0);
        bytes_append(&text, words->items[i], strlen(words->items[i]));
    }
    const char *kept = arena_text(arena, text.count ? (const char *)text.items : "", text.count);
    array_free(&text);
    return kept;
}

/* The program's own path is left out: two builds are bound to have two. */
static void compare_commands(struct diff *diff)
{
    const text_array *old = &diff->profiles[OLD]->command;
    const text_array *new = &diff->profiles[NEW]->command;
    bool same = old->count == new->count;
    for (size_t i = 1; same && i < old->count; i++)
        same = strcmp(old->items[i], new->items[i]) == 0;
    if (!same)
        warn(diff, "the command's arguments differ: '%s' before, '%s' now",
             joined(&diff->arena, old, SIZE_MAX, " "), joined(&diff->arena, new, SIZE_MAX, " "));
}

static const struct profile_variable *find_variable(const struct profile *profile, const char *name)
{
    array_each (variable, &profile->environment)
        if (strcmp(variable->name, name) == 0)
            return variable;
    return NULL;
}

static void compare_environments(struct diff *diff)
{
    text_array changes = {0};
    for (enum side side = SIDES; side--;) {
        array_each (variable, &diff->profiles[side]->environment) {
            const struct profile_variable *other =
                find_variable(diff->profiles[!side], variable->name);
            const char *change = other ? "changed" : side == NEW ? "added" : "removed";
            if (!other || (side == NEW && other->value_hash != variable->value_hash))
                array_push(&changes, arena_printf(&diff->arena, "%s %s", variable->name, change));
        }
    }
    const char *named = joined(&diff->arena, &changes, MOST_VARIABLES_NAMED, ", ");
    if (changes.count > MOST_VARIABLES_NAMED)
        warn(diff, "the environment differs: %s, and %zu more", named,
             changes.count - MOST_VARIABLES_NAMED);
    else if (changes.count)
        warn(diff, "the environment differs: %s", named);
    array_free(&changes);
}

static void compare_facts(struct diff *diff)
{
    for (enum side side = OLD; side < SIDES; side++) {
        array_each (fact, &diff->profiles[side]->facts) {
            const char *other = profile_fact(diff->profiles[!side], fact->name);
            if (strcmp(fact->name, "pid") == 0)
                continue;
            if (!other)
                warn(diff, "only the %s profile was made with %s: %s", diff_side_name(side),
                     fact->name, fact->value);
            else if (side == OLD && strcmp(other, fact->value) != 0)
                warn(diff, "the %s differs: %s before, %s now", fact->name, fact->value, other);
        }
    }
}

static const struct profile_module *find_libc(const struct profile *profile)
{
    array_each (module, &profile->modules)
        if (strncmp(profile_module_name(module), "libc.so", strlen("libc.so")) == 0)
            return module->build_id ? module : NULL;
    return NULL;
}

/* Two builds of libc can have one version number. */
static void compare_libcs(struct diff *diff)
{
    const struct profile_module *old = find_libc(diff->profiles[OLD]);
    const struct profile_module *new = find_libc(diff->profiles[NEW]);
    if (old && new &&strcmp(old->build_id, new->build_id) != 0)
        warn(diff, "the program loaded another build of libc: %.12s before, %.12s now",
             old->build_id, new->build_id);
}

static void compare_endings(struct diff *diff)
{
    int old = diff->profiles[OLD]->exit_status;
    int new = diff->profiles[NEW]->exit_status;
    if (old != new)
        warn(diff, "the exit status differs: %d before, %d now", old, new);
    for (enum side side = OLD; side < SIDES; side++) {
        if (diff->profiles[side]->partial)
            warn(diff, "the %s profile is partial: it covers only part of the run",
                 diff_side_name(side));
        array_each (warning, &diff->profiles[side]->warnings)
            warn(diff, "%s profile: %s", diff_side_name(side), *warning);
    }
}

void compare_setups(struct diff *diff)
{
    compare_commands(diff);
    compare_environments(diff);
    compare_facts(diff);
    compare_libcs(diff);
    compare_endings(diff);
}
