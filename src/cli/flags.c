#include "cli/flags.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/nearest.h"
#include "render/terminal.h"

static const struct flag help_flag = {"help", 'h', .help = "show this help"};

static bool needs_value(const struct flag *flag)
{
    return flag->value_name && flag->value_name[0] != '[';
}

static void print_flag(const struct flag *flag)
{
    enum {
        HELP_COLUMN = 24
    };
    struct terminal terminal = terminal_for(stdout);
    struct arena arena = {0};
    const char *letter = flag->letter ? arena_printf(&arena, "-%c,", flag->letter) : "";
    const char *name =
        arena_printf(&arena, "  %3s --%s%s%s", letter, flag->name, needs_value(flag) ? " " : "",
                     flag->value_name ? flag->value_name : "");
    if (strlen(name) + 2 > HELP_COLUMN) {
        puts(name);
        name = "";
    }
    const char *indent = arena_printf(&arena, "%*s", HELP_COLUMN, "");
    char *help = arena_strdup(&arena, flag->help);
    for (const char *line; (line = strsep(&help, "\n")); name = "")
        terminal_wrap(&terminal,
                      arena_printf(&arena, "%-*s%s", HELP_COLUMN, name, line + strspn(line, " ")),
                      indent);
    arena_free(&arena);
}

static _Noreturn void print_help(const struct command *command, const struct flag *flags)
{
    printf("Usage: tare %s %s\n\n%s\nFlags:\n", command->name, command->usage,
           command->description);
    for (; flags->name; flags++)
        print_flag(flags);
    print_flag(&help_flag);
    printf("\nExamples:\n%s", command->examples);
    exit(finish_printing(0));
}

static _Noreturn void refuse_unknown(const struct command *command, const struct flag *flags,
                                     const char *word)
{
    char name[64];
    const char *start = word + strspn(word, "-");
    snprintf(name, sizeof name, "%.*s", (int)strcspn(start, "="), start);
    if (strcmp(name, "format") == 0 && command->failure_status == STATUS_TARE_FAILED)
        command_misused(command, "unknown flag %s; afterwards, run: tare report --format FORMAT",
                        word);
    struct nearest nearest = {.typed = name};
    for (; flags->name; flags++)
        nearest_offer(&nearest, flags->name);
    nearest_offer(&nearest, help_flag.name);
    if (nearest.best)
        command_misused(command, "unknown flag %s; did you mean --%s?", word, nearest.best);
    command_misused(command, "unknown flag %s", word);
}

/* Whether the word is this flag. Sets *value to a value that is part of the word, or to NULL. */
static bool matches(const struct flag *flag, const char *word, const char **value)
{
    if (word[1] != '-') {
        *value = word[2] ? word + 2 : NULL;
        return word[1] == flag->letter && (!*value || flag->value_name);
    }
    size_t length = strcspn(word + 2, "=");
    *value = word[2 + length] ? word + 3 + length : NULL;
    return length == strlen(flag->name) && memcmp(word + 2, flag->name, length) == 0;
}

static size_t parse_number(const struct command *command, const struct flag *flag, const char *text)
{
    char *end;
    errno = 0;
    unsigned long number = strtoul(text, &end, 10);
    if (!isdigit((unsigned char)text[0]) || *end || errno)
        command_misused(command, "--%s needs a whole number, not '%s'", flag->name, text);
    return number;
}

/* Returns the words after the flag and its value. */
static char **take_flag(const struct command *command, const struct flag *flags, char **arguments)
{
    const char *word = *arguments++;
    const char *value;
    if (matches(&help_flag, word, &value))
        print_help(command, flags);
    const struct flag *flag = flags;
    while (flag->name && !matches(flag, word, &value))
        flag++;
    if (!flag->name)
        refuse_unknown(command, flags, word);
    if (value && !flag->value_name)
        command_misused(command, "--%s takes no value", flag->name);
    if (!value && needs_value(flag)) {
        if (!*arguments || strcmp(*arguments, "--") == 0)
            command_misused(command, "%s needs a value: %s %s", word, word, flag->value_name);
        value = *arguments++;
    }
    if (flag->given)
        *flag->given = true;
    if (value && flag->text)
        *flag->text = value;
    if (value && flag->texts)
        array_push(flag->texts, value);
    if (value && flag->number)
        *flag->number = parse_number(command, flag, value);
    return arguments;
}

static bool is_flag(const char *word)
{
    return word[0] == '-' && word[1];
}

char **flags_before_program(const struct command *command, const struct flag *flags,
                            char **arguments)
{
    while (*arguments && is_flag(*arguments)) {
        if (strcmp(*arguments, "--") == 0)
            return arguments + 1;
        arguments = take_flag(command, flags, arguments);
    }
    return arguments;
}

size_t flags_among_operands(const struct command *command, const struct flag *flags,
                            char **arguments, size_t most)
{
    size_t count = 0;
    bool flags_ended = false;
    for (char **next = arguments; *next;) {
        if (flags_ended || !is_flag(*next)) {
            if (count == most)
                command_misused(command, "unexpected argument '%s'", *next);
            arguments[count++] = *next++;
        } else if (strcmp(*next, "--") == 0) {
            flags_ended = true;
            next++;
        } else {
            next = take_flag(command, flags, next);
        }
    }
    return count;
}

size_t flag_choice_in(const struct command *command, const char *flag, const char *value,
                      const void *rows, size_t count, size_t row_size)
{
    char choices[256] = "";
    for (size_t i = 0; i < count; i++) {
        const char *name = *(const char *const *)((const char *)rows + i * row_size);
        if (strcmp(name, value) == 0)
            return i;
        const char *separator = i + 1 < count ? ", " : " or ";
        size_t used = strlen(choices);
        snprintf(choices + used, sizeof choices - used, "%s%s", i ? separator : "", name);
    }
    command_misused(command, "--%s must be %s, not '%s'", flag, choices, value);
}

int flag_pid(const struct command *command, const char *value)
{
    char *end;
    long pid = strtol(value, &end, 10);
    if (*end || pid <= 0 || pid > INT_MAX)
        command_misused(command, "'%s' is not a process id; pidof NAME finds one", value);
    return (int)pid;
}

uint64_t flag_interval(const struct command *command, const char *value, uint64_t unit_ns)
{
    char *unit;
    double number = strtod(value, &unit);
    if (*unit)
        unit_ns = strcmp(unit, "ms") == 0 ? NS_PER_MS : strcmp(unit, "s") == 0 ? NS_PER_SECOND : 0;
    double ns = number * (double)unit_ns;
    if (!(ns >= NS_PER_MS && ns <= (double)INT_MAX * NS_PER_MS))
        command_misused(
            command, "--interval needs a time from 1ms to 24 days, such as 100ms or 2s, not '%s'",
            value);
    return (uint64_t)ns;
}
