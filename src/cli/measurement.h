/* What all measuring commands share: -o and --top, the profile, the summary and the exit status. */
#ifndef TARE_CLI_MEASUREMENT_H
#define TARE_CLI_MEASUREMENT_H

#include "cli/flags.h"
#include "cli/output.h"

/* Starts as MEASUREMENT(command). */
struct measurement {
    const struct command *command;
    const char *output_name;
    size_t top;
    struct output output;
    struct profile profile;
    struct error error;
};

/* clang-format off */
#define MEASUREMENT(of) {.command = (of), .top = 10}

/* Rows for the command's table of flags. */
#define MEASUREMENT_FLAGS(measurement)                                                             \
    {"output", 'o', "FILE", "write the profile to FILE (default: " DEFAULT_PROFILE ")",            \
     .text = &(measurement)->output_name},                                                         \
    {"top", 0, "N", "list the N costliest functions, or all for 0 (default: 10)",                  \
     .number = &(measurement)->top}
/* clang-format on */

/* Checks the output and starts the profile, before the program runs. */
bool measurement_begin(struct measurement *measurement, char *const *program);

/* If `measured`, saves the profile and prints its summary; if not, prints the error. Frees the
 * profile, and returns tare's exit status. */
int measurement_end(struct measurement *measurement, bool measured);

#endif
