/* For a short program, turning blocks into sorted runs would be a good part of the whole wait. So
 * all but the counts is made ready while it still runs. */
#ifndef TARE_COLLECT_TRANSLATED_READY_H
#define TARE_COLLECT_TRANSLATED_READY_H

#include "collect/count_builder.h"

struct ready_run {
    struct placed_run placed;
    uint32_t block, counter;
    bool is_complete; /* else only its address is of use */
    bool has_rep;
};

typedef ARRAY(struct ready_run) ready_array;

/* Starts as {0}. Holds every block of a record, or none once there are too many. */
struct ready_runs {
    ready_array sorted, newest;
    bool given_up;
};

void ready_add(struct ready_runs *ready, struct ready_run run);

/* Sorts the newest in among the others, if there are enough to be worth it. */
void ready_tidy(struct ready_runs *ready);

/* Calls `visit` for each, by address. */
void ready_visit(struct ready_runs *ready, void (*visit)(void *, const struct ready_run *),
                 void *context);

void ready_free(struct ready_runs *ready);

#endif
