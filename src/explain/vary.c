/* With every source pinned, what still varies is the floor: threads, or input. Then each source is
 * let go alone, and is blamed for the functions that vary well above their floor. Pinning one alone
 * would show little, since the others would hide its effect. */
#include "explain/vary.h"

#include <sys/param.h>

#include "base/sort.h"
#include "explain/vary_places.h"
#include "profile/ranking.h"
#include "wire/pin.h"

enum {
    USUAL = PIN_RANDOM | PIN_LAYOUT | PIN_CLOCK, /* the environment is the same in every run */
    MATTERS = 20, /* a cause matters if it explains one part in this many */
    PROVEN = 4,   /* and at one in this many, more runs would add nothing */
    MARGIN = 3,   /* how many times its floor a function must vary */
    THREADED_MARGIN = 8,
    SCHEDULING_JITTER = 500, /* instructions of a wait, which a whole floor can miss by luck */
    ROUNDS = 3,              /* of experiments, if the variation is too rare to show in the first */
};

static const uint32_t pin_of[VARY_CAUSE_LIMIT] = {
    [VARY_RANDOM] = PIN_RANDOM, [VARY_LAYOUT] = PIN_LAYOUT, [VARY_CLOCK] = PIN_CLOCK};

/* Runs with the same sources pinned. */
struct series {
    struct count_range total;
    struct tally functions;
    bool broke; /* the program ended differently */
};

struct inquiry {
    const struct vary_plan *plan;
    struct profile *profile;
    struct places places;
    uint64_t width; /* the sum of the suspects', but for alignment */
    bool threaded, stopped;
    struct series usual, with_pid;
    struct series released[VARY_CAUSE_LIMIT]; /* with only that source let go */
    struct series *floor;
};

static uint64_t instructions_of(const struct profile *run)
{
    const struct figure *figure = profile_total(run, "instructions");
    return figure ? figure->count : 0;
}

static bool count_run(struct inquiry *inquiry, uint32_t sources, struct profile *run)
{
    const struct vary_plan *plan = inquiry->plan;
    inquiry->stopped = inquiry->stopped || !plan->count(plan->context, sources, run);
    process_array processes = process_totals(run);
    inquiry->threaded |= run->threads.count > processes.count;
    array_free(&processes);
    return !inquiry->stopped;
}

static void widen_totals(struct profile *profile, const struct profile *run)
{
    array_each (total, &profile->totals) {
        struct figure *figure = &total->figure;
        const struct figure *other = profile_total(run, total->name);
        if (!figure->is_count || !other || !other->is_count)
            continue;
        bool first = figure->range == RANGE_NONE;
        figure->low = MIN(first ? figure->value : figure->low, other->value);
        figure->high = MAX(first ? figure->value : figure->high, other->value);
        figure->range = RANGE_OBSERVED;
    }
    count_range_add(&profile->variation.total, instructions_of(run), 1);
}

static uint64_t width_of(const struct suspect *suspect)
{
    return suspect->function.max - suspect->function.min;
}

static void observe(struct inquiry *inquiry)
{
    struct profile *profile = inquiry->profile;
    count_run(inquiry, 0, profile);
    widen_totals(profile, profile);
    places_start(&inquiry->places, profile);
    while (!inquiry->stopped && inquiry->places.runs < inquiry->plan->runs) {
        struct profile run = {0};
        if (count_run(inquiry, 0, &run)) {
            widen_totals(profile, &run);
            places_add(&inquiry->places, &run);
            if (run.partial && !profile->partial)
                array_each (warning, &run.warnings)
                    profile_warn(profile, "%s", *warning);
            profile->partial |= run.partial;
        }
        profile_free(&run);
    }
    places_finish(&inquiry->places);
    array_each (suspect, &inquiry->places.suspects)
        inquiry->width += suspect->may_be_alignment ? 0 : width_of(suspect);
}

static void add_run(struct inquiry *inquiry, struct series *series, uint32_t sources)
{
    struct profile run = {0};
    if (count_run(inquiry, sources, &run)) {
        series->broke |= run.exit_status && !inquiry->profile->exit_status;
        count_range_add(&series->total, instructions_of(&run), 1);
        array_each (function, &run.functions)
            tally_add(&series->functions, function_key(function), function->instructions, 1);
    }
    profile_free(&run);
}

/* Scheduling can be steady by luck, so a floor with threads gets twice the runs. */
static void measure_floor(struct inquiry *inquiry, struct series *series, uint32_t sources)
{
    for (size_t i = 0; i < inquiry->plan->runs * (1U + inquiry->threaded) && !inquiry->stopped; i++)
        add_run(inquiry, series, sources);
}

static uint64_t width_in(const struct series *series, const struct suspect *suspect)
{
    return tally_width(&series->functions, suspect->key, series->total.runs);
}

static enum vary_cause cause_of_floor(const struct inquiry *inquiry)
{
    return inquiry->threaded ? VARY_THREADS : VARY_OTHER;
}

/* How much of a function's variation a cause explains. */
static uint64_t blame(const struct inquiry *inquiry, const struct suspect *suspect,
                      enum vary_cause cause)
{
    if (suspect->spins)
        return cause == VARY_SPIN ? width_of(suspect) : 0;
    /* No experiment runs the vDSO, which serves little but these two. */
    if (suspect->in_vdso)
        return cause == (strstr(suspect->function.name, "random") ? VARY_RANDOM : VARY_CLOCK)
                   ? width_of(suspect)
                   : 0;
    uint64_t floor = width_in(inquiry->floor, suspect);
    if (cause == cause_of_floor(inquiry))
        return MIN(floor, width_of(suspect));
    uint64_t released =
        width_in(cause == VARY_PID ? &inquiry->usual : &inquiry->released[cause], suspect);
    return released > (inquiry->threaded ? floor * THREADED_MARGIN + SCHEDULING_JITTER
                                         : floor * MARGIN)
               ? MIN(released, width_of(suspect))
               : 0;
}

static uint64_t effect_of(const struct inquiry *inquiry, enum vary_cause cause)
{
    uint64_t effect = 0;
    array_each (suspect, &inquiry->places.suspects)
        effect += suspect->may_be_alignment ? 0 : blame(inquiry, suspect, cause);
    return effect;
}

static bool explains(const struct inquiry *inquiry, enum vary_cause cause, unsigned one_part_in)
{
    return effect_of(inquiry, cause) * one_part_in >= inquiry->width;
}

static bool has_cause(const struct inquiry *inquiry)
{
    for (enum vary_cause cause = VARY_RANDOM; cause < VARY_CAUSE_LIMIT; cause++)
        if (explains(inquiry, cause, MATTERS))
            return true;
    return false;
}

/* When nothing else varies. Alignment is too small to count as a cause, if that is what it is. */
static void test_alignment(struct inquiry *inquiry)
{
    struct series series = {0};
    uint64_t remaining = 0;
    measure_floor(inquiry, &series, PIN_LAYOUT);
    array_each (suspect, &inquiry->places.suspects)
        remaining += width_in(&series, suspect);
    array_each (suspect, &inquiry->places.suspects) {
        if (remaining) {
            suspect->may_be_alignment = false;
            inquiry->width += width_of(suspect);
        } else if (!inquiry->stopped) {
            suspect->function.cause = VARY_LAYOUT;
        }
    }
    tally_free(&series.functions);
}

/* The process id can break programs, so it is pinned only if the rest was not enough. Returns the
 * sources that the floor has pinned. */
static uint32_t find_floor(struct inquiry *inquiry)
{
    inquiry->floor = &inquiry->usual;
    measure_floor(inquiry, &inquiry->usual, USUAL);
    if (inquiry->usual.broke)
        profile_warn(inquiry->profile, "the program fails with random, layout and clock pinned, so "
                                       "the causes may be wrong; see tare count --repeatable");
    if ((inquiry->plan->pinned & PIN_PID) || !explains(inquiry, cause_of_floor(inquiry), MATTERS))
        return USUAL;
    measure_floor(inquiry, &inquiry->with_pid, USUAL | PIN_PID);
    if (inquiry->with_pid.broke && !inquiry->usual.broke) {
        profile_warn(inquiry->profile, "the program fails with its process id pinned, so that "
                                       "cause could not be tested");
        inquiry->with_pid.total.runs = 0;
        return USUAL;
    }
    inquiry->floor = &inquiry->with_pid;
    if (explains(inquiry, VARY_PID, MATTERS))
        return USUAL | PIN_PID;
    inquiry->floor = &inquiry->usual;
    return USUAL;
}

static void release_each(struct inquiry *inquiry, uint32_t sources)
{
    for (enum vary_cause cause = VARY_RANDOM; cause < VARY_CAUSE_LIMIT; cause++) {
        if (!(pin_of[cause] & ~inquiry->plan->pinned))
            continue;
        for (size_t i = 0;
             i < inquiry->plan->runs && !inquiry->stopped && !explains(inquiry, cause, PROVEN); i++)
            add_run(inquiry, &inquiry->released[cause], sources & ~pin_of[cause]);
    }
}

/* With threads, a source can look guilty because its runs happened to be contended. */
static void confirm_floor(struct inquiry *inquiry, uint32_t sources)
{
    bool blamed = false;
    for (enum vary_cause cause = VARY_RANDOM; cause <= VARY_PID; cause++)
        blamed |= explains(inquiry, cause, MATTERS);
    if (blamed && inquiry->threaded)
        measure_floor(inquiry, inquiry->floor, sources);
}

static void name_causes(struct inquiry *inquiry)
{
    struct variation *variation = &inquiry->profile->variation;
    rank_array ranks = {0};
    for (enum vary_cause cause = VARY_RANDOM; cause < VARY_CAUSE_LIMIT; cause++)
        if (explains(inquiry, cause, MATTERS))
            array_push(&ranks, (struct rank){~effect_of(inquiry, cause), cause});
    array_sort(&ranks, key);
    array_each (rank, &ranks)
        array_push(&variation->causes, (enum vary_cause)rank->index);
    if (!ranks.count)
        array_push(&variation->causes, cause_of_floor(inquiry));
    array_each (suspect, &inquiry->places.suspects) {
        uint64_t most = 0;
        array_each (cause, &variation->causes) {
            uint64_t share = blame(inquiry, suspect, *cause);
            suspect->function.cause = share > most ? *cause : suspect->function.cause;
            most = MAX(most, share);
        }
    }
    array_free(&ranks);
    variation->repeatable = inquiry->usual.total;
    variation->with_pid = inquiry->with_pid.total;
}

void vary_investigate(const struct vary_plan *plan, struct profile *profile)
{
    struct inquiry inquiry = {.plan = plan, .profile = profile};
    observe(&inquiry);
    if (!inquiry.width && inquiry.places.suspects.count)
        test_alignment(&inquiry);
    if (inquiry.width) {
        uint32_t sources = find_floor(&inquiry);
        for (unsigned round = 0; round < ROUNDS && (!round || !has_cause(&inquiry)); round++)
            release_each(&inquiry, sources);
        confirm_floor(&inquiry, sources);
        if (!inquiry.stopped)
            name_causes(&inquiry);
    }
    places_store(&inquiry.places);
    tally_free(&inquiry.usual.functions);
    tally_free(&inquiry.with_pid.functions);
    for (size_t i = 0; i < LENGTH(inquiry.released); i++)
        tally_free(&inquiry.released[i].functions);
}
