/* Parses a command's flags, and prints its help, from one table. Unlike getopt_long it takes no
 * abbreviations, so a new flag cannot break a script. Mistakes and --help end the process. */
#ifndef TARE_CLI_FLAGS_H
#define TARE_CLI_FLAGS_H

#include <stdint.h>

#include "base/array.h"
#include "cli/command.h"

/* A table of these ends in {0}. Each sets whichever of its destinations are not NULL. */
struct flag {
    const char *name; /* without the dashes */
    char letter;      /* or 0 */
    /* "FILE" if it needs a value; "[=LIST]" if it may have one; NULL if it takes none. */
    const char *value_name;
    const char *help;
    bool *given;
    const char **text;
    text_array *texts; /* every value, for a flag that may be repeated */
    size_t *number;
};

/* For `tare NAME [FLAGS] [--] PROGRAM...`. Returns the program's words, which may be none. */
char **flags_before_program(const struct command *command, const struct flag *flags,
                            char **arguments);

/* For flags and up to `most` operands in any order. Moves the operands to the front of
 * `arguments`, and returns how many there are. */
size_t flags_among_operands(const struct command *command, const struct flag *flags,
                            char **arguments, size_t most);

/* The index of a flag's value in a table whose rows each start with a name. */
#define flag_choice(command, flag, value, table)                                                   \
    flag_choice_in(command, flag, value, table, LENGTH(table), sizeof((table)[0]))
size_t flag_choice_in(const struct command *command, const char *flag, const char *value,
                      const void *rows, size_t count, size_t row_size);

int flag_pid(const struct command *command, const char *value);
/* Nanoseconds, from "100ms", "2s", or a bare number of `unit_ns`. */
uint64_t flag_interval(const struct command *command, const char *value, uint64_t unit_ns);

#endif
