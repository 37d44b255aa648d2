#include "cli/pin_flags.h"

#include <stdio.h>
#include <string.h>

static uint32_t parse_sources(const struct command *command, const char *list)
{
    const char *names[LENGTH(pin_names) + 1];
    memcpy((void *)names, (const void *)pin_names, sizeof pin_names);
    names[LENGTH(pin_names)] = "all";
    uint32_t sources = 0;
    do {
        char name[64];
        size_t length = strcspn(list, ",");
        snprintf(name, sizeof name, "%.*s", (int)length, list);
        size_t index = flag_choice(command, "repeatable", name, names);
        sources |= index < LENGTH(pin_names) ? 1U << index : PIN_USUAL | PIN_PID;
        list += length;
    } while (*list++);
    return sources;
}

static unsigned parse_level(const struct command *command, const char *level)
{
    static const char *const levels[] = {"x86-64-v2", "x86-64-v3", "x86-64-v4"};
    for (unsigned i = 0; i < LENGTH(levels); i++)
        if (strcmp(level, strrchr(levels[i], 'v')) == 0)
            return i + 2;
    return (unsigned)flag_choice(command, "isa", level, levels) + 2;
}

bool pin_flags_finish(const struct command *command, struct pin_flags *flags)
{
    struct pinning *pinning = &flags->pinning;
    if (flags->repeatable)
        pinning->sources = flags->sources ? parse_sources(command, flags->sources) : PIN_USUAL;
    if (flags->isa)
        pinning->level = parse_level(command, flags->isa);
    array_each (variable, &pinning->variables)
        if (!strcspn(*variable, "="))
            command_misused(command, "--env needs NAME or NAME=VALUE, not '%s'", *variable);
    if (flags->seeded && !(pinning->sources & PIN_RANDOM))
        command_misused(command, "--seed only seeds pinned random numbers; add --repeatable");
    return pinning->sources || pinning->level || pinning->variables.count;
}
