/* Private to the stall estimate: one function's instructions, with all that is known about each. */
#ifndef TARE_EXPLAIN_STALL_CODE_H
#define TARE_EXPLAIN_STALL_CODE_H

#include "explain/stall.h"
#include "wire/run.h"
#include "x86/dataflow.h"

struct stall_step {
    uint64_t address;
    uint64_t count, taken, rep_iterations;
    enum run_ending ending;
    uint32_t length;
    uint32_t next, target; /* the steps that it falls and jumps to, or PROFILE_NONE */
    struct x86_dataflow flow;
    struct cache_counts misses;
    double sampled; /* the seconds of the samples here, which is after what held them up */
    double held;    /* the seconds for which it held up retirement */
    double stalled;
    double randomness; /* of a branch: how likely it is that no predictor can learn it */
};

typedef ARRAY(struct stall_step) stall_code;

/* After a mispredicted branch. */
#define REFILL_CYCLES 15

/* The cycles that the code would take if every access hit, on a simple out-of-order core that
 * follows the branches as often as they went. `doubt` is added to each branch's randomness. */
double stall_ideal_cycles(const stall_code *code, struct pace pace, double doubt);

/* Sets `held`, `randomness` and `stalled`, and the stall in `cost`, whose seconds and samples are
 * set. `pace` is the core's while the code ran. */
void stall_weigh(stall_code *code, const struct memory_machine *machine, struct pace pace,
                 struct stall_cost *cost);

/* Sets the stall in `cost` for code of which only the misses are known. */
void stall_weigh_misses(const struct cache_counts *misses, const struct memory_machine *machine,
                        struct stall_cost *cost);

void stall_cost_add(struct stall_cost *sum, const struct stall_cost *more, double share);

/* Returns, to be freed, the mean pace at each function's samples. */
struct pace *stall_paces_of_functions(const struct profile *profile,
                                      const struct memory_evidence *evidence);

/* Fills in the intervals. `sites` has a cost for each of the profile's sampled sites, and then one
 * for all other samples. */
void stall_spread_over_time(const struct profile *profile, const struct memory_evidence *evidence,
                            const struct stall_cost *sites, struct stall_estimate *estimate);

#endif
