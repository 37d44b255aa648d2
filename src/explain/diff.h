/* Why two profiles differ, as plain data for views. It points into both profiles. */
#ifndef TARE_EXPLAIN_DIFF_H
#define TARE_EXPLAIN_DIFF_H

#include "base/error.h"
#include "explain/diff_memory.h"
#include "profile/profile.h"

/* Indexes everything that comes once for each profile. */
enum side {
    OLD,
    NEW,
    SIDES
};

/* One named figure of both profiles, whatever its source. */
struct diff_total {
    const char *name;
    const struct figure *figures[SIDES]; /* NULL where a profile has no such total */
    const char *incomparable;            /* why there is no change to speak of, or NULL */
    double change;
    bool within_noise; /* the two ranges overlap */
};

enum diff_cause {
    CAUSE_NONE,
    CAUSE_CALLS,   /* see `callers` */
    CAUSE_PATH,    /* the same code does other work in a call; see `place` */
    CAUSE_CODE,    /* other code does other work in a call */
    CAUSE_ADDED,   /* it ran only in the new profile */
    CAUSE_REMOVED, /* it ran only in the old one */
    CAUSE_INLINED, /* cost moved between it and its callees; see `moves` */
};

enum code_verdict {
    CODE_UNKNOWN,
    CODE_SAME, /* apart from addresses and padding */
    CODE_DIFFERENT,
};

/* A function in one profile, together with the compiler's clones of it. */
struct diff_cost {
    const struct profile_function *function; /* NULL if it did not run */
    uint64_t calls, instructions, rep_iterations;
    uint64_t own_instructions; /* `instructions` before any moves */
};

struct diff_caller {
    const char *name; /* NULL stands for all calls through pointers, whose callers are unknown */
    uint64_t calls[SIDES];
};

/* Cost that is a callee's own on one side and part of its caller on the other. To show one net
 * change, it is taken from the callee's row and added to the caller's. */
struct diff_move {
    const char *callee;
    enum side apart; /* where the callee ran on its own: OLD if it is inlined now */
    uint64_t calls, instructions;
};

enum place_kind {
    PLACE_NONE,
    PLACE_LOOP,    /* `passes` are its iterations */
    PLACE_BRANCH,  /* it jumped `taken` times in `passes` */
    PLACE_STRETCH, /* code that ran `passes` times, with no loop or branch to blame */
    PLACE_REPEAT,  /* a rep instruction; `passes` are its iterations */
    PLACE_PADDING, /* `passes` are the nops that the function ran */
};

/* The spot that explains most of a change of path, located in the new build. */
struct diff_place {
    enum place_kind kind;
    uint64_t address;
    const char *file;     /* or NULL */
    uint32_t line;        /* or 0 */
    const char *source;   /* that line's text, or NULL */
    const char *own_file; /* if it was inlined from elsewhere: the function's nearest own line */
    uint32_t own_line;
    uint64_t passes[SIDES], taken[SIDES];
};

struct diff_function {
    const char *id, *module;
    const char *name;  /* without endings such as .isra.0 */
    const char *label; /* the name, with its file or module if another row has that name too */
    const char *file;  /* or NULL */
    struct diff_cost costs[SIDES];
    int64_t change, from_calls, from_work; /* the last two add up to the first */
    uint64_t weight;                       /* how notable it is, roughly in instructions */
    enum code_verdict code;
    enum diff_cause cause;
    ARRAY(struct diff_caller) callers; /* those whose calls changed, most first */
    ARRAY(struct diff_move) moves;     /* largest first */
    struct diff_place place;
};

/* A function in two sampled runs. */
struct diff_sampled {
    const char *id, *name, *module;
    uint64_t samples[SIDES], weights[SIDES];
    double share_change;
    bool within_noise; /* the sampling error explains that change */
    uint64_t rank;
};

/* A libtare region in two runs. */
struct diff_region {
    const char *name;
    const struct profile_region *regions[SIDES]; /* NULL where a profile does not have it */
    ARRAY(struct diff_total) per_pass;           /* the mean of each counter */
    double weight;                               /* of its change, for ranking */
};

/* Each further kind of comparison adds its results here, and a line to the table in diff.c. */
struct diff {
    struct arena arena;
    const struct profile *profiles[SIDES];
    text_array warnings; /* differences of set-up, and the profiles' own warnings */
    ARRAY(struct diff_total) totals;
    /* Every function, by size of change. The changes add up to that of "instructions". */
    ARRAY(struct diff_function) functions;
    /* Those with a cause, most notable first. Changes that cancel out are notable too. */
    ARRAY(const struct diff_function *) changed;
    ARRAY(struct diff_region) regions;  /* by size of change */
    ARRAY(struct diff_sampled) sampled; /* by size of change */
    ARRAY(struct diff_stall) stalls;    /* of two memory profiles, by size of change */
};

/* Fails if the profiles have nothing alike. May add source lines to them: see lines_look_up. */
bool diff_profiles(struct diff *diff, struct profile *old, struct profile *new,
                   struct error *error);
void diff_free(struct diff *diff);

/* Compares two figures, either of which may be NULL. Text is put in the arena. */
struct diff_total diff_figures(struct arena *arena, const char *name, const struct figure *old,
                               const struct figure *new);
/* NULL if neither profile has it. */
const struct diff_total *diff_total(const struct diff *diff, const char *name);
const struct diff_total *diff_region_counter(const struct diff_region *row, const char *name);
const char *diff_side_name(enum side side);
/* As in JSON; NULL for CAUSE_NONE. */
const char *diff_cause_name(enum diff_cause cause);

#endif
