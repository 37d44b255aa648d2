/* Gathers the evidence function by function, and adds the findings up. */
#include "explain/stall.h"

#include <math.h>
#include <sys/param.h>

#include "base/map.h"
#include "base/sort.h"
#include "explain/listing.h"
#include "explain/stall_code.h"

#define FEWEST_SAMPLES 20U
#define LOOP_PASSES 16U
#define Z_95 1.96

/* An index into the misses or the sampled sites. */
struct member {
    uint64_t function;
    uint32_t index;
};

typedef ARRAY(struct member) member_array;

struct estimator {
    const struct profile *profile;
    const struct memory_evidence *evidence;
    struct stall_estimate *estimate;
    struct code_index index;
    member_array misses, sites; /* by function */
    struct stall_cost *site_costs;
    struct pace *paces;            /* by function */
    struct cache_counts generated; /* the misses of code that has no samples to go with them */
    struct map line_numbers;       /* in the current function; to an index plus 1 */
    listing list;
    stall_code code;
};

void stall_cost_add(struct stall_cost *sum, const struct stall_cost *more, double share)
{
    sum->seconds += more->seconds * share;
    sum->stalled += more->stalled * share;
    sum->stalled_low += more->stalled_low * share;
    sum->stalled_high += more->stalled_high * share;
    sum->streaming += more->streaming * share;
    sum->read_bytes += (uint64_t)((double)more->read_bytes * share + 0.5);
    sum->write_bytes += (uint64_t)((double)more->write_bytes * share + 0.5);
}

static void add_traffic(struct stall_cost *cost, const struct cache_counts *counts)
{
    cost->read_bytes += counts->missed[CACHE_LEVELS - 1] * CACHE_LINE_BYTES;
    cost->write_bytes += counts->written * CACHE_LINE_BYTES;
}

/* A view into `all`, not to be freed. */
static member_array members_of(const member_array *all, uint32_t function)
{
    return array_with_key(all, function, function);
}

static double seconds_of(const struct profile_sampling *sampling, uint64_t weight)
{
    return weight ? sampling->seconds * (double)weight / (double)sampling->weight : 0;
}

static uint32_t step_at(const stall_code *code, uint64_t address)
{
    size_t count = array_count_up_to(code, address, address);

    return count && code->items[count - 1].address == address ? (uint32_t)count - 1 : PROFILE_NONE;
}

static void list_steps(struct estimator *estimator, uint32_t function)
{
    uint64_t entry = estimator->profile->functions.items[function].address;
    stall_code *code = &estimator->code;

    listing_fill(&estimator->list, &estimator->index, function);
    code->count = 0;
    array_each (listed, &estimator->list)
        if (listed->count && listed->code)
            array_push(code, (struct stall_step){
                                 .address = entry + listed->offset,
                                 .count = listed->count,
                                 .taken = MIN(listed->taken, listed->count),
                                 .rep_iterations = listed->rep_iterations,
                                 .ending = listed->ending,
                                 .length = listed->outline.length,
                                 .next = (uint32_t)(listed - estimator->list.items),
                             });
    array_sort(code, address);
    array_each (step, code) {
        const struct listed_instruction *listed = &estimator->list.items[step->next];
        bool jumps = step->ending == ENDS_CONDITIONAL || step->ending == ENDS_JUMP;

        step->flow = x86_dataflow((struct x86_code){listed->code, step->length, step->address});
        step->next = step_at(code, step->address + step->length);
        step->target = jumps ? step_at(code, listed->outline.target) : PROFILE_NONE;
    }
}

/* Costs with no source line go to `nowhere`. */
static struct stall_cost *line_cost(struct estimator *estimator, uint32_t function,
                                    uint64_t address, struct stall_cost *nowhere)
{
    const struct profile *profile = estimator->profile;
    const struct profile_module *module =
        &profile->modules.items[profile->functions.items[function].module];
    const struct profile_line *row = profile_line_at(module, address);

    if (!row)
        return nowhere;
    uint64_t *number = map_put(&estimator->line_numbers, profile_source_key(row));
    if (!*number) {
        array_push(&estimator->estimate->lines,
                   (struct stall_line){function, row->line,
                                       .file = module->source_files.items[row->file]});
        *number = estimator->estimate->lines.count;
    }
    return &estimator->estimate->lines.items[*number - 1].cost;
}

/* A line has the stall of its misses, and a share of the rest of the time by what it held up. */
static void share_among_lines(struct estimator *estimator, uint32_t function)
{
    const struct stall_cost *whole = &estimator->estimate->functions.items[function];
    struct stall_cost stall = *whole, nowhere = {0};
    double busy = 0;

    stall.read_bytes = stall.write_bytes = 0;
    stall.seconds = stall.stalled_high;
    array_each (step, &estimator->code)
        busy += MAX(0, step->held - step->stalled);
    array_each (step, &estimator->code) {
        if (!(step->held > 0 || step->stalled > 0))
            continue;
        struct stall_cost *cost = line_cost(estimator, function, step->address, &nowhere);

        if (whole->stalled > 0)
            stall_cost_add(cost, &stall, step->stalled / whole->stalled);
        if (busy > 0)
            cost->seconds +=
                (whole->seconds - stall.seconds) * MAX(0, step->held - step->stalled) / busy;
        cost->samples = (uint64_t)((double)whole->samples * cost->seconds / whole->seconds + 0.5);
    }
}

static void weigh_function(struct estimator *estimator, uint32_t function)
{
    const struct profile_sampling *sampling = &estimator->profile->sampling;
    member_array misses = members_of(&estimator->misses, function);
    member_array sites = members_of(&estimator->sites, function);
    stall_code *code = &estimator->code;

    list_steps(estimator, function);
    array_each (member, &misses) {
        const struct miss_site *site = &estimator->evidence->misses.items[member->index];
        uint32_t step = step_at(code, site->address);

        if (step != PROFILE_NONE)
            code->items[step].misses = site->counts;
    }
    array_each (member, &sites) {
        const struct profile_site *site = &sampling->sites.items[member->index];
        uint32_t step = step_at(code, site->address);

        if (step != PROFILE_NONE)
            code->items[step].sampled += seconds_of(sampling, site->weight);
    }
    stall_weigh(code, &estimator->evidence->machine, estimator->paces[function],
                &estimator->estimate->functions.items[function]);
    share_among_lines(estimator, function);
}

/* Shares a cost among the function's sampled sites from `*next` on that lie before `end`. Returns
 * false if there are none. */
static bool share_among_sites(struct estimator *estimator, const member_array *sites, size_t *next,
                              uint64_t end, struct stall_cost cost)
{
    const struct profile_sampling *sampling = &estimator->profile->sampling;
    size_t first = *next;
    uint64_t weight = 0;

    while (*next < sites->count && sampling->sites.items[sites->items[*next].index].address < end)
        weight += sampling->sites.items[sites->items[(*next)++].index].weight;
    cost.seconds = seconds_of(sampling, weight);
    for (size_t i = first; i < *next && weight; i++)
        stall_cost_add(&estimator->site_costs[sites->items[i].index], &cost,
                       (double)sampling->sites.items[sites->items[i].index].weight /
                           (double)weight);
    return weight;
}

/* A function's loops may run at different times. One ends where the code gets far rarer. */
static void share_among_loops(struct estimator *estimator, uint32_t function)
{
    const struct stall_cost *whole = &estimator->estimate->functions.items[function];
    member_array sites = members_of(&estimator->sites, function);
    struct stall_cost stall = *whole, loop = {0};
    const stall_code *code = &estimator->code;
    size_t next = 0;

    stall.read_bytes = stall.write_bytes = 0;
    array_each (step, code) {
        add_traffic(&loop, &step->misses);
        if (whole->stalled > 0)
            stall_cost_add(&loop, &stall, step->stalled / whole->stalled);
        if (step != array_last(code) && step[1].count < step->count / LOOP_PASSES &&
            share_among_sites(estimator, &sites, &next, step[1].address, loop))
            loop = (struct stall_cost){0};
    }
    if (!share_among_sites(estimator, &sites, &next, UINT64_MAX, loop) && sites.count) {
        loop.seconds = 0;
        stall_cost_add(&estimator->site_costs[array_last(&sites)->index], &loop, 1);
    }
}

static void estimate_function(struct estimator *estimator, uint32_t function)
{
    const struct profile *profile = estimator->profile;
    const struct profile_function *stored = &profile->functions.items[function];
    struct stall_cost *cost = &estimator->estimate->functions.items[function], nowhere = {0};
    member_array misses = members_of(&estimator->misses, function);

    cost->samples = stored->samples;
    cost->seconds = seconds_of(&profile->sampling, stored->sample_weight);
    array_each (member, &misses) {
        const struct miss_site *site = &estimator->evidence->misses.items[member->index];

        add_traffic(cost, &site->counts);
        if (site->counts.missed[CACHE_LEVELS - 1] || site->counts.written)
            add_traffic(line_cost(estimator, function, site->address, &nowhere), &site->counts);
        if (profile->modules.items[stored->module].kind == MODULE_GENERATED)
            cache_counts_add(&estimator->generated, &site->counts);
    }
    estimator->code.count = 0;
    if (misses.count && cost->seconds > 0)
        weigh_function(estimator, function);
    share_among_loops(estimator, function);
    map_free(&estimator->line_numbers);
}

/* The samples that the second run has no code for. */
static void estimate_the_rest(struct estimator *estimator)
{
    const struct profile_sampling *sampling = &estimator->profile->sampling;
    struct stall_cost *rest = &estimator->site_costs[sampling->sites.count];
    struct stall_cost *total = &estimator->estimate->total;

    rest->seconds = MAX(0, estimator->evidence->user_seconds - sampling->seconds);
    stall_weigh_misses(&estimator->generated, &estimator->evidence->machine, rest);
    if (!estimator->generated.missed[0])
        rest->stalled_high = rest->seconds;
    stall_cost_add(total, rest, 1);
    add_traffic(rest, &estimator->generated);
    total->samples = estimator->evidence->modelled ? estimator->evidence->timeline.taken : 0;
}

static int compare_lines(const void *left, const void *right)
{
    const struct stall_cost *a = &((const struct stall_line *)left)->cost;
    const struct stall_cost *b = &((const struct stall_line *)right)->cost;
    uint64_t a_bytes = a->read_bytes + a->write_bytes, b_bytes = b->read_bytes + b->write_bytes;

    if (a->stalled != b->stalled)
        return a->stalled < b->stalled ? 1 : -1;
    return (a_bytes < b_bytes) - (a_bytes > b_bytes);
}

static void rank_lines(struct stall_estimate *estimate)
{
    size_t kept = 0;

    array_each (line, &estimate->lines)
        if (line->cost.stalled > 0 || line->cost.read_bytes || line->cost.write_bytes)
            estimate->lines.items[kept++] = *line;
    estimate->lines.count = kept;
    if (kept)
        qsort(estimate->lines.items, kept, sizeof *estimate->lines.items, compare_lines);
}

void stall_estimate(const struct profile *profile, const struct memory_evidence *evidence,
                    struct stall_estimate *estimate)
{
    struct estimator estimator = {profile, evidence, estimate,
                                  .index = code_index_make(profile, PROFILE_NONE)};

    *estimate = (struct stall_estimate){0};
    estimator.site_costs = xcalloc(profile->sampling.sites.count + 1, sizeof *estimator.site_costs);
    estimator.paces = stall_paces_of_functions(profile, evidence);
    for (uint32_t i = 0; i < evidence->misses.count; i++)
        array_push(&estimator.misses, (struct member){evidence->misses.items[i].function, i});
    for (uint32_t i = 0; i < profile->sampling.sites.count; i++)
        array_push(&estimator.sites, (struct member){profile->sampling.sites.items[i].function, i});
    array_sort(&estimator.misses, function);
    array_sort(&estimator.sites, function);
    for (uint32_t function = 0; function < profile->functions.count; function++) {
        array_push(&estimate->functions, (struct stall_cost){0});
        estimate_function(&estimator, function);
        stall_cost_add(&estimate->total, array_last(&estimate->functions), 1);
    }
    estimate_the_rest(&estimator);
    rank_lines(estimate);
    if (evidence->modelled)
        stall_spread_over_time(profile, evidence, estimator.site_costs, estimate);

    code_index_free(&estimator.index);
    array_free(&estimator.misses);
    array_free(&estimator.sites);
    array_free(&estimator.list);
    array_free(&estimator.code);
    free(estimator.site_costs);
    free(estimator.paces);
}

void stall_estimate_free(struct stall_estimate *estimate)
{
    array_free(&estimate->functions);
    array_free(&estimate->lines);
    array_free(&estimate->intervals);
}

static double together(double error, double independent_error)
{
    return sqrt(error * error + independent_error * independent_error);
}

/* The bounds also allow for chance in where the samples fell. */
struct figure stall_fraction(const struct stall_cost *cost)
{
    if (cost->samples < FEWEST_SAMPLES || !(cost->seconds > 0))
        return figure_missing("too short to sample; give it at least 0.1 s of work in user mode");
    double value = MIN(1, cost->stalled / cost->seconds), samples = (double)cost->samples;
    double margin = Z_95 * sqrt(value * (1 - value) / samples) + 1 / samples;
    struct figure figure = figure_real(value, SOURCE_MODEL);

    figure.range = RANGE_BOUNDS;
    figure.low = MAX(0, value - together(value - cost->stalled_low / cost->seconds, margin));
    figure.high = MIN(1, value + together(cost->stalled_high / cost->seconds - value, margin));
    return figure;
}
