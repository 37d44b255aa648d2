/* Arithmetic over named quantities: + - * /, brackets, numbers, min(a, b) and max(a, b).
 *
 * A name is an event or a total, such as cycles or cycles:k. Perf's spellings with a hyphen are
 * names too, so page-faults is one name, and cycles-instructions a difference. */
#ifndef TARE_COUNTERS_FORMULA_H
#define TARE_COUNTERS_FORMULA_H

#include <stdbool.h>

#include "base/alloc.h"
#include "base/array.h"

struct formula_name {
    const char *text;
    size_t position; /* of its first use */
};

struct formula_step {
    char operation; /* + - * /, < for min, > for max, ~ negates, # a number, $ a name */
    double number;
    size_t name;
};

struct formula {
    ARRAY(struct formula_name) names; /* each once */
    ARRAY(struct formula_step) steps; /* in postfix order */
    struct arena arena;
    /* If it could not be parsed: */
    const char *problem;
    size_t position;
};

/* The formula is to be freed either way. */
bool formula_parse(struct formula *formula, const char *text);
/* Takes a value for each of its names. NaN if it divides by zero or overflows. */
double formula_evaluate(const struct formula *formula, const double *values);
void formula_free(struct formula *formula);

#endif
