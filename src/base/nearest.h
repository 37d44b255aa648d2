/* Finds what the user probably meant to type. */
#ifndef TARE_BASE_NEAREST_H
#define TARE_BASE_NEAREST_H

#include <stddef.h>

/* Start as {.typed = word} and offer each candidate; `best` stays NULL unless one is close. */
struct nearest {
    const char *typed;
    const char *best;
    size_t distance;
};

void nearest_offer(struct nearest *nearest, const char *candidate);

#endif
