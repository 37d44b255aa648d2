#include "arch/stream.h"
#include "base/alloc.h"
#include "base/clock.h"
#include "base/statistics.h"
#include "memory/probes.h"
#include "memory/team.h"

enum {
    QUICK_ROUNDS = 2,
    MOST_ROUNDS = 9,
    PAGE = 4096,
    STAGGER = 1024 + 64, /* between arrays, so that their elements fall in different cache sets */
};

/* On a slow or throttled machine, rounds beyond the first few are given up. */
static const uint64_t patience_ns = 2 * NS_PER_SECOND;

static const struct variant {
    enum peak_kernel kernel;
    bool non_temporal;
} variants[] = {
    {PEAK_LOAD, false}, {PEAK_STORE, false}, {PEAK_STORE, true}, {PEAK_COPY, false},
    {PEAK_COPY, true},  {PEAK_TRIAD, false}, {PEAK_TRIAD, true},
};

struct lap {
    uint64_t start, end, cpu; /* nanoseconds */
};

struct outcome {
    const struct stream_loops *loops; /* the fastest width so far */
    uint64_t passes[MOST_ROUNDS];     /* nanoseconds, at that width */
    bool had_clean_pass;
};

/* Only the first member writes to this, but for each one's own lap. */
struct race {
    bool quick;
    struct lap *laps;
    struct outcome outcomes[LENGTH(variants)];
    size_t rounds;
    bool finished;
};

static stream_loop *loop_of(const struct stream_loops *loops, const struct variant *variant)
{
    switch (variant->kernel) {
    case PEAK_STORE:
        return loops->store[variant->non_temporal];
    case PEAK_COPY:
        return loops->copy[variant->non_temporal];
    case PEAK_TRIAD:
        return loops->triad[variant->non_temporal];
    default:
        return loops->load;
    }
}

static size_t array_bytes(const struct team *team, const struct variant *variant)
{
    return (team->bytes / peak_elements_named(variant->kernel) / PAGE - 1) * PAGE;
}

static void run_pass(const struct member *member, const struct variant *variant,
                     const struct stream_loops *loops)
{
    size_t bytes = array_bytes(member->team, variant);
    size_t arrays = peak_elements_named(variant->kernel);
    char *to = member->memory;
    const char *from = to + 1 % arrays * (bytes + STAGGER);
    const char *other = to + 2 % arrays * (bytes + STAGGER);
    stream_loop *loop = loop_of(loops, variant);

    /* The arrays' ends first: the pass then finds the caches as it leaves them, as dirty as ever
     * and with nothing that it could hit. */
    size_t skipped = bytes / PAGE * 3 / 4 * PAGE;
    loop(to + skipped, from + skipped, other + skipped, bytes - skipped);

    struct lap *lap = &((struct race *)member->team->context)->laps[member->index];
    team_meet(member);
    uint64_t cpu = clock_ns(CLOCK_THREAD_CPUTIME_ID), start = monotonic_ns();
    loop(to, from, other, bytes);
    *lap = (struct lap){start, monotonic_ns(), clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu};
    team_meet(member);
}

/* A team is timed from its first start to its last end: threads that took turns did not share the
 * bus. One thread alone is timed by its own clock, which leaves out others' turns. */
static uint64_t time_of_pass(const struct lap *laps, size_t threads, bool *clean)
{
    if (threads == 1) {
        *clean = true;
        return laps->cpu ? laps->cpu : laps->end - laps->start;
    }
    uint64_t start = UINT64_MAX, end = 0, longest = 0;
    for (size_t i = 0; i < threads; i++) {
        start = laps[i].start < start ? laps[i].start : start;
        end = laps[i].end > end ? laps[i].end : end;
        longest = laps[i].cpu > longest ? laps[i].cpu : longest;
    }
    *clean |= longest >= (end - start) / 10 * 9;
    return end - start;
}

/* The first round tries every width, and the others keep to the fastest. */
static void run_variant(const struct member *member, size_t index, size_t round)
{
    struct race *race = member->team->context;
    struct outcome *outcome = &race->outcomes[index];
    size_t widths = 1;
    const struct stream_loops *loops = round ? outcome->loops : stream_loops_here(&widths);
    for (size_t width = race->quick ? widths - 1 : 0; width < widths; width++) {
        run_pass(member, &variants[index], &loops[width]);
        if (member->index)
            continue;
        uint64_t time = time_of_pass(race->laps, member->team->size, &outcome->had_clean_pass);
        if (outcome->passes[round] && outcome->passes[round] <= time)
            continue;
        outcome->passes[round] = time;
        if (!round)
            outcome->loops = &loops[width];
    }
}

/* Kernels take turns, so that a burst of noise cannot spoil all the passes of one. */
static void run_rounds(const struct member *member)
{
    struct race *race = member->team->context;
    size_t widths;
    stream_loops_here(&widths)->store[false](member->memory, NULL, NULL, member->team->bytes);
    uint64_t start = monotonic_ns();
    for (size_t round = 0; !race->finished; round++) {
        for (size_t index = 0; index < LENGTH(variants); index++)
            run_variant(member, index, round);
        if (!member->index) {
            race->rounds = round + 1;
            race->finished = race->rounds == (race->quick ? QUICK_ROUNDS : MOST_ROUNDS) ||
                             (race->rounds > QUICK_ROUNDS && monotonic_ns() - start > patience_ns);
        }
        team_meet(member);
    }
}

static struct peak_bandwidth summarize(const struct team *team, const struct variant *variant,
                                       const struct outcome *outcome, size_t rounds)
{
    size_t bytes = array_bytes(team, variant) * team->size;
    double moved =
        (double)bytes * peak_elements_moved(variant->kernel, variant->non_temporal) * NS_PER_SECOND;
    double rates[MOST_ROUNDS];
    for (size_t round = 0; round < rounds; round++)
        rates[round] = moved / (double)outcome->passes[round];
    struct spread spread = spread_of(rates, rounds);
    return (struct peak_bandwidth){
        .kernel = variant->kernel,
        .non_temporal = variant->non_temporal,
        .threads = (uint32_t)team->size,
        .vector_bytes = outcome->loops->vector_bytes,
        .working_set = bytes * peak_elements_named(variant->kernel),
        .best = spread.max,
        .median = spread.median,
        .worst = spread.min,
    };
}

bool probe_bandwidth(struct probe *probe, struct peak *peak, struct error *error)
{
    struct race race = {probe->quick, .laps = xcalloc(probe->threads, sizeof *race.laps)};
    struct team team = {
        .cpus = probe->allowance->cpus.items,
        .size = probe->threads,
        .bytes = probe->bytes / probe->threads / PAGE * PAGE,
        .work = run_rounds,
        .context = &race,
    };
    bool ran = team_run(&team, error);
    for (size_t i = 0; ran && i < LENGTH(variants); i++) {
        array_push(&peak->bandwidth,
                   summarize(&team, &variants[i], &race.outcomes[i], race.rounds));
        probe->disturbed |= !race.outcomes[i].had_clean_pass;
    }
    free(race.laps);
    return ran;
}
