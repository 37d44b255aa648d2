/* Three things limit a function's stall, and the estimate is the least of them:
 * - the time for which instructions that miss were seen to hold up retirement;
 * - what their misses would cost if none overlapped;
 * - the time that the function took beyond its ideal. */
#include <math.h>
#include <sys/param.h>

#include "explain/stall_code.h"

/* How far a real core may be from the simple one: in how much it starts at once, and in latency. */
#define SLOT_DOUBT 1.25
#define CYCLE_DOUBT 1.1
/* A latency is measured on an idle machine with random lines. Under load it grows. */
#define LATENCY_DOUBT 2.0
/* The most misses that a core keeps under way at once. */
#define MOST_OVERLAP 16.0
/* The fewest lines of a page that make a stream. */
#define STREAM_LINES 16U
#define RANDOMNESS_DOUBT 0.5
/* No predictor remembers more turns of a loop. */
#define LONGEST_PATTERN 64U

static bool touches_memory(const struct stall_step *step)
{
    return step->flow.loads || step->flow.stores || step->flow.prefetches;
}

/* A comparison and its branch retire as one. */
static void hold(stall_code *code, struct stall_step *step, double seconds)
{
    bool fused = step->ending == ENDS_CONDITIONAL && step > code->items && step[-1].flow.fuses &&
                 step[-1].next == (uint32_t)(step - code->items);

    (fused ? step - 1 : step)->held += seconds;
}

static void pass_back(stall_code *code, struct stall_step *step, uint32_t to, uint64_t times)
{
    if (to != PROFILE_NONE && !code->items[to].rep_iterations)
        hold(code, step,
             code->items[to].sampled * MIN(1, (double)times / (double)code->items[to].count));
}

/* An interrupt waits for the oldest instruction to retire, so a sample lands on the one after it.
 * Only a rep instruction is interrupted in the middle. */
static void find_holders(stall_code *code)
{
    array_each (step, code) {
        if (step->rep_iterations)
            step->held += step->sampled;
        if (step->ending == ENDS_FALLING || step->ending == ENDS_CONDITIONAL)
            pass_back(code, step, step->next, step->count - step->taken);
        pass_back(code, step, step->target, step->ending == ENDS_JUMP ? step->count : step->taken);
    }
}

/* The time for these misses one after another, beyond that for hits. */
static double serial_seconds(const uint64_t missed[CACHE_LEVELS],
                             const struct memory_machine *machine)
{
    double seconds = 0;

    for (unsigned level = 0; level < CACHE_LEVELS; level++) {
        double further =
            level + 1 < CACHE_LEVELS ? machine->cache_seconds[level + 1] : machine->memory_seconds;

        seconds += (double)missed[level] * MAX(0, further - machine->cache_seconds[level]);
    }
    return seconds;
}

/* A page walk usually finds its entries in the last cache. */
static double most_seconds(const struct cache_counts *misses, const struct memory_machine *machine)
{
    uint64_t unread = misses->written - MIN(misses->written, misses->missed[CACHE_LEVELS - 1]);

    return serial_seconds(misses->missed, machine) + (double)unread * machine->memory_seconds +
           (double)misses->tlb_misses * machine->cache_seconds[CACHE_LEVELS - 1];
}

static double streaming_share(const struct cache_counts *misses,
                              const struct memory_machine *machine)
{
    struct cache_counts scattered = {0};

    for (unsigned level = 0; level < CACHE_LEVELS; level++)
        scattered.missed[level] = misses->missed[level] - misses->in_order[level];
    double all = most_seconds(misses, machine);
    return all > 0 ? MAX(0, 1 - most_seconds(&scattered, machine) / all) : 0;
}

/* The last cache is shared, and neighbours may take what the model finds there. */
static double seconds_if_evicted(const struct cache_counts *misses,
                                 const uint64_t streams[CACHE_LEVELS],
                                 const struct memory_machine *machine)
{
    const unsigned last = CACHE_LEVELS - 1;
    double arrived = (double)(misses->missed[last - 1] - streams[last - 1]);
    double missed = (double)(misses->missed[last] - streams[last]);

    return MAX(0, arrived - missed) *
           MAX(0, machine->memory_seconds - machine->cache_seconds[last]);
}

/* A prefetcher hides a stream that comes from a further cache, until the stream nears that cache's
 * bandwidth. Then waiting grows steeply, as it does in a queue. */
static double likely_limit(const struct cache_counts *misses, const struct memory_machine *machine,
                           double seconds)
{
    uint64_t cached_streams[CACHE_LEVELS], streams[CACHE_LEVELS];

    /* The model sees a stream start afresh in each page, with a miss that is not in order. */
    for (unsigned level = 0; level < CACHE_LEVELS; level++)
        streams[level] = MIN(misses->missed[level],
                             misses->in_order[level] + misses->in_order[level] / STREAM_LINES);
    for (unsigned level = 0; level < CACHE_LEVELS; level++)
        cached_streams[level] = streams[level] - MIN(streams[level], streams[CACHE_LEVELS - 1]);
    double serial = serial_seconds(cached_streams, machine), transfer = serial / MOST_OVERLAP;
    double load = transfer < seconds ? transfer / seconds : 1;

    return LATENCY_DOUBT * MAX(0, most_seconds(misses, machine) - serial) +
           seconds * load * load * load + seconds_if_evicted(misses, streams, machine) / 2;
}

/* A stream often gets more of a shared last cache than the random loads that measured its size.
 * That shows when the model has it come from memory faster than memory can deliver. */
static struct cache_counts plausible(struct cache_counts misses,
                                     const struct memory_machine *machine, double seconds)
{
    uint64_t *streamed = &misses.in_order[CACHE_LEVELS - 1];
    uint64_t written = MIN(misses.written, *streamed);

    if (machine->thread_bytes_per_second > 0 && (double)((*streamed + written) * CACHE_LINE_BYTES) >
                                                    machine->thread_bytes_per_second * seconds) {
        misses.missed[CACHE_LEVELS - 1] -= *streamed;
        misses.written -= written;
        *streamed = 0;
    }
    return misses;
}

struct findings {
    double surest, stalled, widest, streaming;
};

/* Which of a block's accesses to a line waits for it depends on details that the model lacks, so
 * they are judged together. A store retires at once, and its miss shows wherever the queue of
 * stores happens to fill. */
static void weigh_block(struct stall_step *first, struct stall_step *end,
                        const struct memory_machine *machine, struct findings *sum)
{
    struct cache_counts misses = {0};
    double at_accesses = 0, in_block = 0;
    bool stores_miss = false;

    for (struct stall_step *step = first; step < end; step++) {
        cache_counts_add(&misses, &step->misses);
        at_accesses += touches_memory(step) ? step->held : 0;
        in_block += step->held;
        stores_miss |= step->flow.stores && most_seconds(&step->misses, machine) > 0;
    }
    double most = most_seconds(&misses, machine);
    struct cache_counts likely = plausible(misses, machine, in_block);
    double stalled =
        MIN(stores_miss ? in_block : at_accesses, likely_limit(&likely, machine, in_block));

    for (struct stall_step *step = first; step < end && most > 0; step++)
        step->stalled = stalled * most_seconds(&step->misses, machine) / most;
    /* The samples at an access also hold work that went on meanwhile: up to half as much again as
     * is seen. */
    sum->surest += MAX(0, stalled - (in_block - stalled) / 2);
    sum->stalled += stalled;
    sum->streaming += stalled * streaming_share(&misses, machine);
    sum->widest +=
        MIN(in_block, LATENCY_DOUBT * most + seconds_if_evicted(&misses, misses.in_order, machine));
}

static bool ends_block(const stall_code *code, const struct stall_step *step)
{
    return step->ending != ENDS_FALLING || step->next == PROFILE_NONE ||
           code->items[step->next].count != step->count;
}

/* Counts do not show whether a branch follows a pattern, but samples do: after a misprediction the
 * core is empty, and time gathers at the first instruction. One that misses hides the answer. */
static double randomness_of(const stall_code *code, const struct stall_step *branch,
                            struct pace pace)
{
    const uint32_t ways[] = {branch->next, branch->target};
    uint64_t rarer = MIN(branch->taken, branch->count - branch->taken);
    double refills = (double)rarer * REFILL_CYCLES, seen = 0;

    if (rarer <= branch->count / LONGEST_PATTERN)
        return 1;
    for (size_t i = 0; i < LENGTH(ways); i++) {
        if (ways[i] == PROFILE_NONE)
            continue;
        const struct stall_step *first = &code->items[ways[i]];
        double waited = MAX(0, first->held * pace.cycles_per_second - (double)first->count / 2);

        seen += first->stalled > 0 ? MIN(waited, refills / 8) : waited;
    }
    return MIN(1, 2 * seen / refills);
}

static double beyond_ideal(const stall_code *code, struct pace pace, double seconds,
                           double slot_factor, double cycle_factor, double doubt)
{
    pace.slots_per_second /= slot_factor;
    pace.fetches_per_second /= slot_factor;
    return MAX(0, seconds - stall_ideal_cycles(code, pace, doubt) * cycle_factor /
                                pace.cycles_per_second);
}

void stall_weigh(stall_code *code, const struct memory_machine *machine, struct pace pace,
                 struct stall_cost *cost)
{
    struct findings sum = {0};
    struct stall_step *first = code->items;

    find_holders(code);
    array_each (step, code) {
        if (ends_block(code, step)) {
            weigh_block(first, step + 1, machine, &sum);
            first = step + 1;
        }
    }
    if (!(sum.widest > 0))
        return;
    array_each (step, code)
        if (step->ending == ENDS_CONDITIONAL)
            step->randomness = randomness_of(code, step, pace);
    double least =
        beyond_ideal(code, pace, cost->seconds, SLOT_DOUBT, CYCLE_DOUBT, RANDOMNESS_DOUBT);
    double likely = beyond_ideal(code, pace, cost->seconds, 1, 1, 0);
    double most =
        beyond_ideal(code, pace, cost->seconds, 1 / SLOT_DOUBT, 1 / CYCLE_DOUBT, -RANDOMNESS_DOUBT);

    cost->stalled = MIN(sum.stalled, likely);
    cost->stalled_low = MIN(cost->stalled, MIN(sum.surest, least));
    cost->stalled_high = MAX(cost->stalled, MIN(sum.widest, most));

    double kept = sum.stalled > 0 ? cost->stalled / sum.stalled : 0;
    cost->streaming = sum.streaming * kept;
    array_each (step, code)
        step->stalled *= kept;
}

void stall_weigh_misses(const struct cache_counts *misses, const struct memory_machine *machine,
                        struct stall_cost *cost)
{
    double most = most_seconds(misses, machine), streaming = streaming_share(misses, machine);
    double likely = most * ((1 - streaming) / sqrt(MOST_OVERLAP) + streaming / MOST_OVERLAP);

    cost->stalled_low = 0;
    cost->stalled_high = MIN(cost->seconds, most);
    cost->stalled = MIN(cost->seconds, likely);
    cost->streaming = cost->stalled * streaming;
}
