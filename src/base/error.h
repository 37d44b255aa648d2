/* A failure on its way up to the user: what went wrong, and what to do about it. */
#ifndef TARE_BASE_ERROR_H
#define TARE_BASE_ERROR_H

#include <stdbool.h>

struct error {
    int status; /* the exit status that it calls for, or 0 for the command's usual one */
    char message[1024];
};

/* Fills in one line that names the cause and the fix. Returns false, for `return fail(...)`. */
bool fail(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
