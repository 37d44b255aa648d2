/* How a count differs between runs, and why. The rest of such a profile is its first run. */
#ifndef TARE_PROFILE_VARIATION_H
#define TARE_PROFILE_VARIATION_H

#include <stdbool.h>

#include "base/array.h"
#include "profile/figure.h"

struct profile;
struct profile_function;

/* Stored in profiles: only append. */
enum vary_cause {
    VARY_UNKNOWN,
    VARY_RANDOM,
    VARY_LAYOUT,
    VARY_CLOCK,
    VARY_PID,
    VARY_THREADS,
    VARY_SPIN,
    VARY_OTHER,
    VARY_CAUSE_LIMIT
};

/* The fewest and most instructions that some runs took. */
struct count_range {
    uint64_t runs, min, max;
};

struct varying_function {
    const char *id, *name, *module;
    uint32_t function; /* PROFILE_NONE if the first run did not reach it */
    uint64_t min, max;
    enum vary_cause cause;
};

struct varying_line {
    uint32_t function; /* among the varying ones */
    const char *file;
    uint32_t line;
    const char *text; /* or NULL */
    uint64_t min, max;
};

/* The arrays have the largest first. */
struct variation {
    struct count_range total; /* of no runs, unless this is a profile of tare vary */
    struct count_range
        repeatable;              /* with random, layout and clock pinned; of no runs if not tried */
    struct count_range with_pid; /* with the process id too */
    ARRAY(enum vary_cause) causes;
    ARRAY(struct varying_function) functions;
    ARRAY(struct varying_line) lines;
};

/* As in JSON; NULL for VARY_UNKNOWN. */
const char *vary_cause_name(enum vary_cause cause);

/* An exact count that holds the function's own, with the range that its variation gives it. The
 * function may be NULL. */
struct figure variation_figure(const struct profile *profile,
                               const struct profile_function *function, uint64_t instructions);

void variation_free(struct variation *variation);

#endif
