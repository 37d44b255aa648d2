/* Where runs of one command differ: in which functions, lines and loops. */
#ifndef TARE_EXPLAIN_VARY_PLACES_H
#define TARE_EXPLAIN_VARY_PLACES_H

#include "explain/tally.h"
#include "profile/profile.h"

struct suspect_instruction {
    uint64_t offset, key;
    uint8_t code[15], length;
};

/* A function whose count is not the same in every run. */
struct suspect {
    struct varying_function function;
    uint64_t key;
    uint64_t listed_runs; /* those in which its count was not the first run's */
    bool in_vdso, spins;
    bool may_be_alignment; /* a few instructions, in code that is known to feel it */
    ARRAY(struct suspect_instruction) instructions;
};

struct suspect_line {
    struct varying_line line; /* its function is an index among the suspects */
    uint64_t key;
};

/* Only the first run is kept, and of each later one only what differs from it. */
struct places {
    struct profile *first; /* which holds all text */
    uint64_t runs;
    struct map first_functions, suspect_numbers; /* from a key to an index plus 1 */
    ARRAY(struct suspect) suspects;
    ARRAY(struct suspect_line) lines;
    struct tally function_counts, line_counts, instruction_counts;
};

/* The same in every run. */
uint64_t function_key(const struct profile_function *function);

void places_start(struct places *places, struct profile *first);
void places_add(struct places *places, const struct profile *run);
/* Gives the suspects and lines their ranges, and finds the spins. */
void places_finish(struct places *places);
/* Puts the suspects and lines in the first run's profile, and frees the rest. */
void places_store(struct places *places);

#endif
