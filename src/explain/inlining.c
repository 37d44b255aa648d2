/* Finds cost that moved between a function and its caller. The sign is a call that only one build
 * makes, from a caller whose code changed and took on the callee's source lines or its work. */
#include <sys/param.h>

#include "base/sort.h"
#include "explain/build.h"

enum {
    DEEPEST = 6,
    MOST_CANDIDATES = 256,
    CALL_OVERHEAD = 3,    /* instructions that vanish with each call */
    LEEWAY = 4,           /* inlined code may cost this many times more or less */
    TINY = 8,             /* instructions a call */
    OFTEN = 10,           /* calls */
    SHORTEST_TELLING = 6, /* a line such as "}" says nothing */
};

/* Calls that one build makes and the other does not. */
struct candidate {
    uint32_t caller, callee;
    uint32_t parent; /* the candidate that `caller` is the callee of, or PROFILE_NONE */
    unsigned depth;
    uint64_t calls, instructions;
    bool accepted;
};

/* A function that may hold its callees in one build. */
struct host {
    struct diff *diff;
    struct build *builds;
    enum side apart;
    const struct unit *units[SIDES];
    ARRAY(struct candidate) candidates;
    struct map lines[SIDES];
    bool numbers_hold; /* line numbers mean the same in both builds */
};

static uint64_t calls_from_others(const struct build *build, uint32_t unit)
{
    uint64_t calls = build->units.items[unit].calls;
    return calls - MIN(calls, calls_between(build, unit, unit));
}

static bool on_the_way(const struct host *host, uint32_t parent, uint32_t unit)
{
    for (; parent != PROFILE_NONE; parent = host->candidates.items[parent].parent)
        if (host->candidates.items[parent].callee == unit)
            return true;
    return unit == unit_index(&host->builds[host->apart], host->units[host->apart]);
}

static void add_candidates(struct host *host, uint32_t caller, uint32_t parent)
{
    const struct build *build = &host->builds[host->apart];
    const struct build *other = &host->builds[!host->apart];
    uint32_t module = unit_function(build, host->units[host->apart])->module;
    call_array calls = calls_of(&build->callees, caller);
    array_each (call, &calls) {
        const struct unit *callee = &build->units.items[call->other];
        const struct profile_function *function = unit_function(build, callee);
        if (function->module != module || (function->flags & FUNCTION_STUB) ||
            host->candidates.count == MOST_CANDIDATES || on_the_way(host, parent, call->other))
            continue;
        if (callee->partner != PROFILE_NONE &&
            calls_between(other, unit_index(other, host->units[!host->apart]), callee->partner))
            continue;
        struct candidate candidate = {caller, call->other, parent, .calls = call->calls};
        if (parent != PROFILE_NONE) {
            const struct candidate *above = &host->candidates.items[parent];
            candidate.depth = above->depth + 1;
            candidate.calls = share_of(call->calls, above->calls, calls_from_others(build, caller));
        }
        candidate.instructions =
            share_of(callee->instructions, candidate.calls, calls_from_others(build, call->other));
        if (candidate.calls)
            array_push(&host->candidates, candidate);
    }
}

static uint64_t number_key(const struct profile_module *module, const struct profile_line *row)
{
    const char *file = basename(module->source_files.items[row->file]);
    return hash_bytes(file, strlen(file), row->line);
}

/* A line is known by its text; by its number only if `numbers` allows, and then if it has no text
 * or `both` is set. */
static void gather_lines(struct map *keys, const struct build *build, const struct unit *unit,
                         bool numbers, bool both)
{
    const struct profile_module *module =
        &build->profile->modules.items[unit_function(build, unit)->module];
    each_clone (clone, build, unit) {
        slice_array runs = slices_of(&build->index.runs, clone);
        array_each (slice, &runs) {
            const struct profile_run *first = &module->runs.items[slice->first];
            const struct profile_run *last = first + slice->count - 1;
            size_t end = array_count_up_to(&module->lines, address, last->address + last->size - 1);
            for (size_t i = array_count_up_to(&module->lines, address, first->address);
                 i && i <= end; i++) {
                const struct profile_line *row = &module->lines.items[i - 1];
                const char *text = row->line ? profile_source_text(module, row) : NULL;
                text = text ? text + strspn(text, " \t") : NULL;
                if (text && strlen(text) >= SHORTEST_TELLING)
                    map_put(keys, hash_text(text));
                if (row->line && numbers && (!text || both))
                    map_put(keys, number_key(module, row));
            }
        }
    }
}

/* Whether the host has half of the callee's lines where it makes no call, and some only there. */
static bool took_on_lines(const struct host *host, const struct candidate *candidate)
{
    if (!host->lines[!host->apart].count)
        return false;
    const struct build *build = &host->builds[host->apart];
    struct map lines = {0};
    gather_lines(&lines, build, &build->units.items[candidate->callee], host->numbers_hold, false);
    size_t held = 0;
    bool gained = false;
    for (struct map_entry *line = NULL; (line = map_next(&lines, line));) {
        if (map_get(&host->lines[!host->apart], line->key)) {
            held++;
            gained |= !map_get(&host->lines[host->apart], line->key);
        }
    }
    bool took = gained && 2 * held >= lines.count;
    map_free(&lines);
    return took;
}

/* How much more work the host does itself where it makes none of the calls. */
static uint64_t work_gained(const struct host *host)
{
    const struct unit *apart = host->units[host->apart];
    const struct unit *together = host->units[!host->apart];
    uint64_t cost = apart->calls && together->calls
                        ? share_of(together->instructions, apart->calls, together->calls)
                        : together->instructions;
    return cost - MIN(cost, apart->instructions);
}

/* Inlining a tiny function can leave its caller with less work than before. So one that is gone,
 * with no new callee in its place, needs no other sign. */
static bool melted_away(const struct host *host, const struct candidate *candidate)
{
    const struct build *other = &host->builds[!host->apart];
    if (host->builds[host->apart].units.items[candidate->callee].partner != PROFILE_NONE ||
        candidate->calls < OFTEN || candidate->instructions / candidate->calls > TINY)
        return false;
    call_array calls = calls_of(&other->callees, unit_index(other, host->units[!host->apart]));
    array_each (call, &calls)
        if (other->units.items[call->other].partner == PROFILE_NONE)
            return false;
    return true;
}

static void record_move(struct diff_function *row, struct diff_move move)
{
    array_each (earlier, &row->moves) {
        if (earlier->callee == move.callee && earlier->apart == move.apart) {
            earlier->calls += move.calls;
            earlier->instructions += move.instructions;
            return;
        }
    }
    array_push(&row->moves, move);
}

static void move_cost(struct host *host, const struct candidate *candidate)
{
    struct build *build = &host->builds[host->apart];
    struct unit *callee = &build->units.items[candidate->callee];
    struct diff_function *from_row = &host->diff->functions.items[callee->row];
    struct diff_function *to_row = &host->diff->functions.items[host->units[OLD]->row];
    struct diff_cost *from = &from_row->costs[host->apart];
    struct diff_cost *to = &to_row->costs[host->apart];

    /* Recursive calls go along with the calls that start them. */
    uint64_t calls =
        share_of(callee->calls, candidate->calls, calls_from_others(build, candidate->callee));
    /* Shares are rounded, which must not leave a scrap of a function that is gone. */
    if (calls > from->calls ||
        (callee->partner == PROFILE_NONE && from->calls - calls <= callee->calls / 1000))
        calls = from->calls;
    /* Only its own cost moves, not what its row has taken on. */
    uint64_t instructions =
        share_of(callee->instructions - callee->moved_instructions, calls, from->calls);
    uint64_t repeats = share_of(callee->rep_iterations - callee->moved_repeats, calls, from->calls);
    callee->moved_instructions += instructions;
    callee->moved_repeats += repeats;
    from->calls -= calls;
    from->instructions -= instructions;
    from->rep_iterations -= repeats;
    to->instructions += instructions;
    to->rep_iterations += repeats;
    *map_put(&build->moved_calls, call_key(candidate->caller, candidate->callee)) +=
        candidate->calls;
    if (calls)
        record_move(to_row, (struct diff_move){from_row->name, host->apart, calls, instructions});
}

static void weigh_candidates(struct host *host)
{
    uint64_t gained = work_gained(host);
    uint64_t on_offer = 0;
    array_each (candidate, &host->candidates)
        on_offer += candidate->instructions;
    if (gained / LEEWAY > on_offer)
        gained = 0; /* something else is going on */
    array_each (candidate, &host->candidates) {
        if (candidate->parent != PROFILE_NONE &&
            !host->candidates.items[candidate->parent].accepted)
            continue;
        uint64_t body = candidate->instructions -
                        MIN(candidate->instructions, CALL_OVERHEAD * candidate->calls);
        candidate->accepted = (gained && gained >= body / LEEWAY) || melted_away(host, candidate) ||
                              took_on_lines(host, candidate);
        if (candidate->accepted) {
            gained -= MIN(gained, body / LEEWAY);
            move_cost(host, candidate);
        }
    }
}

static void examine_host(struct host *host)
{
    add_candidates(host, unit_index(&host->builds[host->apart], host->units[host->apart]),
                   PROFILE_NONE);
    if (!host->candidates.count)
        return;
    for (uint32_t i = 0; i < host->candidates.count; i++)
        if (host->candidates.items[i].depth < DEEPEST)
            add_candidates(host, host->candidates.items[i].callee, i);
    host->numbers_hold = unit_function(&host->builds[OLD], host->units[OLD])->line ==
                         unit_function(&host->builds[NEW], host->units[NEW])->line;
    for (enum side side = OLD; side < SIDES; side++)
        gather_lines(&host->lines[side], &host->builds[side], host->units[side], host->numbers_hold,
                     true);
    weigh_candidates(host);
    array_free(&host->candidates);
    map_free(&host->lines[OLD]);
    map_free(&host->lines[NEW]);
}

static int larger_move_first(const void *a, const void *b)
{
    uint64_t first = ((const struct diff_move *)a)->instructions;
    uint64_t second = ((const struct diff_move *)b)->instructions;
    return (first < second) - (first > second);
}

void find_inlining(struct diff *diff, struct build *builds)
{
    array_each (old, &builds[OLD].units) {
        struct diff_function *row = &diff->functions.items[old->row];
        if (old->partner == PROFILE_NONE || row->code != CODE_DIFFERENT)
            continue;
        const struct unit *new = &builds[NEW].units.items[old->partner];
        for (enum side apart = OLD; apart < SIDES; apart++)
            examine_host(&(struct host){diff, builds, apart, .units = {old, new}});
        if (row->moves.count)
            qsort(row->moves.items, row->moves.count, sizeof *row->moves.items, larger_move_first);
    }
}
