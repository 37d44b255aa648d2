/* Limits on growth, for CI. */
#ifndef TARE_EXPLAIN_GATE_H
#define TARE_EXPLAIN_GATE_H

#include "explain/diff.h"

struct gate_limit {
    const char *text; /* as typed: [NAME=]AMOUNT[%] */
    size_t name_length;
    const char *amount_text; /* with its % sign */
    double amount;
    bool is_percentage;
};

/* One limit applied to one figure. A name that several functions share gives several. */
struct gate_check {
    struct gate_limit limit;
    struct diff_total subject;
    bool exceeded;
};

/* Starts as {0}, which is no gate. */
struct gate {
    struct arena arena;
    ARRAY(struct gate_check) checks;
    bool exceeded;
};

bool gate_parse(struct gate_limit *limit, const char *text, struct error *error);
/* Fails if the diff has no data to hold against the limit. */
bool gate_apply(struct gate *gate, const struct gate_limit *limit, const struct diff *diff,
                struct error *error);
void gate_free(struct gate *gate);

#endif
