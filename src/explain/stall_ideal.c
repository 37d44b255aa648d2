/* How long code would take with a perfect cache. Dependency chains matter most: a miss that
 * overlaps one costs nothing, although samples still pile up behind it. */
#include <sys/param.h>

#include "explain/stall_code.h"

/* What large x86 cores since 2015 sustain, in issue slots of the measured length. Real code fills
 * about three in four. */
#define INSTRUCTION_SLOTS (4.0 / 3)
#define LOAD_SLOTS 2.0
#define STORE_SLOTS 4.0
#define FETCH_BYTES 64U
#define STRING_ELEMENTS_PER_CYCLE 32.0
#define LOAD_CYCLES 4
#define VECTOR_LOAD_CYCLES 7
#define WINDOW 256U

#define FRAME_SLOTS 64U
#define SHORTEST_WALK 4096U

/* Times are in cycles. */
struct core {
    double slot, fetch, doubt;
    double issued, loaded, stored, divided, fetched, resolved, retired;
    double ready[X86_VALUES], frame[FRAME_SLOTS], window[WINDOW];
    unsigned executed;
    bool may_fuse;
};

struct visits {
    double cycles;
    uint32_t count;
    double owed;      /* taken branches, so that they come as regularly as they can */
    double surprises; /* mispredictions, likewise */
};

static double ready_at(const struct core *core, uint64_t values, double earliest)
{
    for (; values; values &= values - 1)
        earliest = MAX(earliest, core->ready[__builtin_ctzll(values)]);
    return earliest;
}

static double issue(struct core *core, const struct stall_step *step)
{
    if (!(core->may_fuse && step->ending == ENDS_CONDITIONAL))
        core->issued += core->slot * INSTRUCTION_SLOTS * (1 + step->flow.extra_slots);
    core->may_fuse = step->flow.fuses;
    if (step->flow.loads || step->flow.prefetches)
        core->loaded = MAX(core->loaded, core->issued - 2) + core->slot * LOAD_SLOTS;
    if (step->flow.stores)
        core->stored = MAX(core->stored, core->issued - 2) + core->slot * STORE_SLOTS;
    core->issued = MAX(MAX(core->issued, core->window[core->executed % WINDOW]),
                       MAX(core->loaded, core->stored));
    return core->issued;
}

/* Returns how much later it retires than the instruction before. */
static double execute(struct core *core, const struct stall_step *step)
{
    const struct x86_dataflow *flow = &step->flow;
    double *in_frame = &core->frame[(uint32_t)flow->frame_slot / 4 % FRAME_SLOTS];
    double done = ready_at(core, flow->address_reads, issue(core, step));
    double before = core->retired;

    if (flow->loads && flow->in_frame)
        done = MAX(done, *in_frame);
    if (flow->loads)
        done += flow->is_vector ? VECTOR_LOAD_CYCLES : LOAD_CYCLES;
    done = ready_at(core, flow->reads, done);
    if (flow->divides) {
        core->divided = MAX(core->divided, core->issued) + flow->latency / 2.0;
        done = MAX(done, core->divided - flow->latency / 2.0);
    }
    done += flow->latency;
    for (uint64_t values = flow->writes; values; values &= values - 1)
        core->ready[__builtin_ctzll(values)] = done;
    if (flow->stores && flow->in_frame)
        *in_frame = done;
    core->resolved = done;
    core->retired = MAX(core->retired, done);
    core->window[core->executed++ % WINDOW] = core->retired;
    return core->retired - before;
}

/* A taken branch starts a new fetch, and so does the next line of code. */
static void fetch(struct core *core)
{
    core->issued = core->fetched = MAX(core->issued, core->fetched + core->fetch);
}

/* A branch that goes at random is mispredicted whenever it goes its rarer way. */
static void predict(struct core *core, const struct stall_step *step, double taken_share,
                    struct visits *visits)
{
    double randomness = MAX(0, MIN(1, step->randomness + core->doubt));

    visits->surprises += randomness * MIN(taken_share, 1 - taken_share);
    if (visits->surprises < 0.5)
        return;
    visits->surprises -= 1;
    core->issued = MAX(core->issued, core->resolved + REFILL_CYCLES);
}

static uint32_t follow(struct core *core, const struct stall_step *step, struct visits *visits)
{
    bool taken = step->ending != ENDS_FALLING;

    if (step->ending == ENDS_CONDITIONAL) {
        double share = (double)step->taken / (double)step->count;

        predict(core, step, share, visits);
        visits->owed += share;
        taken = visits->owed >= 0.5;
        visits->owed -= taken;
    }
    if (step->address % FETCH_BYTES + step->length >= FETCH_BYTES + taken)
        fetch(core);
    if (!taken)
        return step->next;
    fetch(core);
    if (step->ending != ENDS_CALL && step->ending != ENDS_INDIRECT_CALL)
        return step->target;
    /* The callee is timed by itself, and no chain is known to pass through it. */
    for (unsigned value = 0; value < X86_VALUES; value++)
        core->ready[value] = 0;
    return step->next;
}

/* Where the way leaves the function, it starts again, independently of what came before. */
static void walk(const stall_code *code, uint32_t start, struct core core, struct visits *visits)
{
    uint32_t at = start;
    bool loops = false;

    for (unsigned left = SHORTEST_WALK; left; left--) {
        const struct stall_step *step = &code->items[at];

        loops |= at == start && core.executed;
        visits[at].cycles += execute(&core, step);
        visits[at].count++;
        at = follow(&core, step, &visits[at]);
        if (at != PROFILE_NONE)
            continue;
        if (loops || core.executed > WINDOW)
            return;
        for (unsigned value = 0; value < X86_VALUES; value++)
            core.ready[value] = 0;
        at = start;
    }
}

/* Each walk starts at the most frequent of the instructions that none has reached. */
static uint32_t next_start(const stall_code *code, const struct visits *visits, uint64_t fewest)
{
    uint32_t best = PROFILE_NONE;

    for (uint32_t i = 0; i < code->count; i++)
        if (!visits[i].count && code->items[i].count > fewest) {
            fewest = code->items[i].count;
            best = i;
        }
    return best;
}

#define MOST_WALKS 64
#define RARE 1000U

double stall_ideal_cycles(const stall_code *code, struct pace pace, double doubt)
{
    double slot = pace.cycles_per_second / pace.slots_per_second;
    struct core core = {slot, pace.cycles_per_second / pace.fetches_per_second, .doubt = doubt};
    double cycles = 0;
    struct visits *visits = xcalloc(code->count + 1, sizeof *visits);
    uint32_t start = next_start(code, visits, 0);
    uint64_t rare = start == PROFILE_NONE ? 0 : code->items[start].count / RARE;

    for (int walks = 0; walks < MOST_WALKS && start != PROFILE_NONE; walks++) {
        walk(code, start, core, visits);
        start = next_start(code, visits, rare);
    }
    for (size_t i = 0; i < code->count; i++) {
        const struct stall_step *step = &code->items[i];
        double each =
            visits[i].count ? visits[i].cycles / visits[i].count : slot * INSTRUCTION_SLOTS;

        cycles +=
            each * (double)step->count + (double)step->rep_iterations / STRING_ELEMENTS_PER_CYCLE;
    }
    free(visits);
    return cycles;
}
