/* A function's instructions, each with how often it ran. */
#ifndef TARE_EXPLAIN_LISTING_H
#define TARE_EXPLAIN_LISTING_H

#include "profile/profile.h"
#include "x86/describe.h"

/* Neighbouring runs or parts of one function, in its module's array of them. */
struct code_slice {
    uint64_t function;
    uint32_t first, count;
};

typedef ARRAY(struct code_slice) slice_array;

/* Finds a function's runs and parts. */
struct code_index {
    const struct profile *profile;
    slice_array runs, parts;
};

/* Whether it has counts for each instruction, as only exact counting gives. */
bool profile_has_code(const struct profile *profile);
bool profile_is_arm64(const struct profile *profile);

/* For every function, or only for one if `only` is not PROFILE_NONE. */
struct code_index code_index_make(const struct profile *profile, uint32_t only);
void code_index_free(struct code_index *index);
/* A view into `all`, not to be freed. */
slice_array slices_of(const slice_array *all, uint32_t function);

struct listed_instruction {
    uint64_t offset;     /* from the function's entry; it wraps round for code before that */
    const uint8_t *code; /* NULL stands for `count` instructions whose code was lost */
    struct x86_outline outline;
    uint64_t count, taken, rep_iterations;
    enum run_ending ending; /* known only if it ran */
    uint32_t target;        /* see listing_normalise */
};

typedef ARRAY(struct listed_instruction) listing;

/* Replaces the listing's contents. It is sorted by offset. */
void listing_fill(listing *list, const struct code_index *index, uint32_t function);
/* Leaves what two builds of the same code have in common: drops padding, and sets each `target`
 * to an index in the listing, or to PROFILE_NONE. Returns how often padding ran. */
uint64_t listing_normalise(listing *list, uint64_t entry);

#endif
