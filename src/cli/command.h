/* A command of tare. Each has a file of its own, and a line in main.c's table. */
#ifndef TARE_CLI_COMMAND_H
#define TARE_CLI_COMMAND_H

#include "base/error.h"

enum {
    STATUS_ERROR = 2,         /* from a command that runs no program */
    STATUS_TARE_FAILED = 125, /* from one that passes its program's status on */
};

struct command {
    const char *name;
    const char *summary;     /* one line, for tare --help */
    const char *usage;       /* what follows the name */
    const char *description; /* these two are whole lines, for tare NAME --help */
    const char *examples;
    int failure_status;
    /* Takes the words after the name, ending in NULL, and returns the exit status. */
    int (*run)(const struct command *command, char **arguments);
};

/* Prints the error on one line, and returns the status that it calls for. */
int command_failed(const struct command *command, const struct error *error);

/* Prints a mistake in the command line, with where to find help, and exits. */
_Noreturn void command_misused(const struct command *command, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Flushes standard output. Returns `status`, or a failure if not all of it could be written. */
int finish_printing(int status);

#endif
