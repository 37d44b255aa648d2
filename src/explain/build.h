/* Private to the comparison of functions: one side of it, and the steps that it takes. */
#ifndef TARE_EXPLAIN_BUILD_H
#define TARE_EXPLAIN_BUILD_H

#include <string.h>

#include "base/map.h"
#include "explain/diff.h"
#include "explain/listing.h"

/* A function together with the compiler's clones of it: what is matched, and what makes a row. */
struct unit {
    uint32_t function; /* the first; `next_clone` leads to the rest */
    uint32_t partner;  /* in the other build, or PROFILE_NONE */
    uint32_t row;
    uint64_t calls, instructions, rep_iterations;
    uint64_t moved_instructions, moved_repeats; /* to its callers' rows */
    uint64_t module_key;                        /* 0 if the other build has no such module */
    uint64_t name_key;                          /* 0 if it has no name */
    uint64_t file_key;                          /* of the file in its id, or 0 */
    bool bound_to_file; /* a function of its name in another file is certainly another function */
    bool may_match_by_code;
};

struct unit_call {
    uint64_t unit; /* the one whose calls these are; the sort key */
    uint32_t other;
    uint64_t calls;
};

typedef ARRAY(struct unit_call) call_array;

enum {
    SKETCH_BUCKETS = 128,
    REPEATS_PER_INSTRUCTION = 8, /* only for deciding which change to speak of first */
};

/* How many instructions of each sort a function has. */
struct sketch {
    int16_t buckets[SKETCH_BUCKETS];
    int total;
};

struct build {
    struct profile *profile;
    struct code_index index;
    ARRAY(struct unit) units;       /* in order of module and address */
    uint32_t *unit_of, *next_clone; /* by function */
    uint64_t *code_hashes;          /* by function; 0 until asked for */
    call_array callers, callees;
    struct map moved_calls; /* from call_key to how many of those calls the other build inlines */
    listing list;           /* working space */
};

void build_start(struct build *build, struct profile *profile);
void build_free(struct build *build);

static inline const struct profile_function *unit_function(const struct build *build,
                                                           const struct unit *unit)
{
    return &build->profile->functions.items[unit->function];
}

static inline uint32_t unit_index(const struct build *build, const struct unit *unit)
{
    return (uint32_t)(unit - build->units.items);
}

static inline uint64_t call_key(uint32_t caller, uint32_t callee)
{
    return (uint64_t)caller << 32 | callee;
}

static inline uint64_t magnitude(int64_t value)
{
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

/* `amount` times `part` over `whole`, to the nearest. */
static inline uint64_t share_of(uint64_t amount, uint64_t part, uint64_t whole)
{
    return whole ? (uint64_t)(((unsigned __int128)amount * part + whole / 2) / whole) : 0;
}

#define each_clone(clone, build, unit)                                                             \
    for (uint32_t(clone) = (unit)->function; (clone) != PROFILE_NONE;                              \
         (clone) = (build)->next_clone[clone])

/* A view into a build's callers or callees, not to be freed. */
call_array calls_of(const call_array *all, uint32_t unit);
uint64_t calls_between(const struct build *build, uint32_t caller, uint32_t callee);

/* fingerprint.c */
uint64_t function_bytes_hash(const struct build *build, uint32_t function); /* 0 without parts */
uint64_t function_code_hash(struct build *build, uint32_t function);        /* free of addresses */
uint64_t unit_code_hash(struct build *build, const struct unit *unit);
struct sketch unit_sketch(struct build *build, const struct unit *unit);
/* The clone of a new unit that has an old function's code, or PROFILE_NONE. */
uint32_t clone_with_code_of(struct build *builds, uint32_t old_function, const struct unit *new);
enum code_verdict compare_code(struct build *builds, const struct unit *old,
                               const struct unit *new);

/* match.c and match_similar.c: these set partners. */
void match_units(struct build *builds);
void match_similar(struct build *builds);
void make_partners(struct build *builds, uint32_t old, uint32_t new);
/* The same for two partners, and 0 for a unit that has none. */
uint64_t pair_number(const struct build *builds, enum side side, uint32_t unit);

/* inlining.c: moves cost between rows. */
void find_inlining(struct diff *diff, struct build *builds);

/* place.c: for two partners with the same code. Leaves the source line to the caller. */
struct place_found {
    struct diff_place place;
    uint64_t start; /* with the place's address, the range of code that it covers */
};

struct place_found find_place(struct build *builds, const struct unit *old, const struct unit *new);
/* place_line.c */
void locate_place(struct place_found *found, const struct profile *profile,
                  const struct profile_function *function);

/* diff_functions.c and diff_setup.c: the steps that diff.c lists. */
bool compare_samples(struct diff *diff, struct profile *const *profiles);
bool compare_functions(struct diff *diff, struct profile *const *profiles);
bool compare_regions(struct diff *diff, struct profile *const *profiles);
void compare_setups(struct diff *diff);

#endif
