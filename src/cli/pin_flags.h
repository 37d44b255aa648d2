/* The flags that count and vary share: --repeatable, --seed, --env and --isa. */
#ifndef TARE_CLI_PIN_FLAGS_H
#define TARE_CLI_PIN_FLAGS_H

#include "cli/flags.h"
#include "collect/pinning.h"

/* Starts as {0}. */
struct pin_flags {
    bool repeatable, seeded;
    const char *sources, *isa;
    struct pinning pinning;
};

/* clang-format off */
/* Rows for the command's table of flags. */
#define PIN_FLAGS(flags)                                                                           \
    {"repeatable", 0, "[=LIST]",                                                                   \
     "pin random, layout, clock and environment, or those in\n"                                    \
     "                        LIST; all adds pid. Random numbers, keys included,\n"                \
     "                        become predictable",                                                 \
     .given = &(flags)->repeatable, .text = &(flags)->sources},                                    \
    {"seed", 0, "N", "the seed of the pinned random numbers (default: 0)",                         \
     .given = &(flags)->seeded, .number = &(flags)->pinning.seed},                                 \
    {"env", 0, "NAME[=VALUE]", "add a variable to the program's environment; may repeat",          \
     .texts = &(flags)->pinning.variables},                                                        \
    {"isa", 0, "LEVEL", "show the program one fixed processor: x86-64-v2, v3 or v4",               \
     .text = &(flags)->isa}
/* clang-format on */

/* Checks the parsed flags, and fills in the rest of `pinning`. Returns whether any was given. */
bool pin_flags_finish(const struct command *command, struct pin_flags *flags);

#endif
