/* Finds why a count varies, by experiment. */
#ifndef TARE_EXPLAIN_VARY_H
#define TARE_EXPLAIN_VARY_H

#include "profile/profile.h"

struct vary_plan {
    size_t runs;     /* of the command as it is, and the most of any one experiment */
    uint32_t pinned; /* in every run: of enum pin */
    /* Counts one more run into an empty profile, with these pinned too. False ends the search. */
    bool (*count)(void *context, uint32_t sources, struct profile *run);
    void *context;
};

/* The first run goes in the started profile, with the ranges and variation of all. */
void vary_investigate(const struct vary_plan *plan, struct profile *profile);

#endif
