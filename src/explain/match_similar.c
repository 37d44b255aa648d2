/* Pairs nameless functions whose code changed: by like code, like neighbours and like position. */
#include <sys/param.h>

#include "base/sort.h"
#include "explain/build.h"

enum {
    MOST_ROUNDS = 6,
    MOST_SUITORS = 768, /* a round compares every pair, so it takes only the costliest */
    NEIGHBOUR_WORDS = 4,
};

/* Evidence, in hundredths. Like code is worth up to 100. */
enum {
    FOR_NEIGHBOURS = 50,
    FOR_SAME_CALLS = 10,
    FOR_EACH_BIT_OF_CALLS = 4, /* a large number is no coincidence */
    FOR_LIKE_COST = 30,
    FOR_EACH_SIDE_IN_PLACE = 15,
    LEAST_LIKENESS = 8,
    ENOUGH = 95,
};

struct suitor {
    uint64_t rank;
    const struct unit *unit;
    const struct sketch *sketch;
    uint64_t neighbours[NEIGHBOUR_WORDS]; /* a bit for each caller and callee with a partner */
    int neighbour_count;
    uint64_t before, after; /* the nearest units with partners */
    int best_score;
    size_t best;
};

typedef ARRAY(struct suitor) suitor_array;

static void note_neighbours(struct suitor *suitor, const struct build *builds, enum side side)
{
    uint32_t unit = unit_index(&builds[side], suitor->unit);
    call_array lists[] = {calls_of(&builds[side].callers, unit),
                          calls_of(&builds[side].callees, unit)};
    for (size_t i = 0; i < LENGTH(lists); i++) {
        array_each (call, &lists[i]) {
            uint64_t pair = pair_number(builds, side, call->other);
            uint64_t bit = hash_bytes(&pair, sizeof pair, i) % (NEIGHBOUR_WORDS * 64);
            suitor->neighbours[bit / 64] |= (uint64_t)(pair != 0) << bit % 64;
        }
    }
    for (size_t i = 0; i < NEIGHBOUR_WORDS; i++)
        suitor->neighbour_count += __builtin_popcountll(suitor->neighbours[i]);
}

static suitor_array gather_suitors(struct build *builds, enum side side, struct sketch **sketches)
{
    suitor_array suitors = {0};
    uint64_t before = 0;
    size_t placed = 0;
    for (uint32_t i = 0; i < builds[side].units.count; i++) {
        const struct unit *unit = &builds[side].units.items[i];
        if (unit->partner != PROFILE_NONE) {
            before = pair_number(builds, side, i);
            for (; placed < suitors.count; placed++)
                suitors.items[placed].after = before;
        } else if (unit->may_match_by_code) {
            array_push(&suitors, (struct suitor){~unit->instructions, unit, .before = before});
        }
    }
    array_sort(&suitors, rank);
    suitors.count = MIN(suitors.count, MOST_SUITORS);
    array_each (suitor, &suitors) {
        struct sketch **sketch = &sketches[unit_index(&builds[side], suitor->unit)];
        if (!*sketch) {
            *sketch = xmalloc(sizeof **sketch);
            **sketch = unit_sketch(&builds[side], suitor->unit);
        }
        suitor->sketch = *sketch;
        note_neighbours(suitor, builds, side);
    }
    return suitors;
}

static int circumstances(const struct suitor *a, const struct suitor *b)
{
    int shared = 0;
    for (size_t i = 0; i < NEIGHBOUR_WORDS; i++)
        for (uint64_t both = a->neighbours[i] & b->neighbours[i]; both; both &= both - 1)
            shared++;
    int score =
        shared ? FOR_NEIGHBOURS * shared / (a->neighbour_count + b->neighbour_count - shared) : 0;
    if (a->unit->calls && a->unit->calls == b->unit->calls)
        score += FOR_SAME_CALLS + FOR_EACH_BIT_OF_CALLS * (63 - __builtin_clzll(a->unit->calls));
    double smaller = (double)MIN(a->unit->instructions, b->unit->instructions);
    double larger = (double)MAX(a->unit->instructions, b->unit->instructions);
    score += (int)(FOR_LIKE_COST * smaller / MAX(larger, 1));
    return score + FOR_EACH_SIDE_IN_PLACE * ((a->before == b->before) + (a->after == b->after));
}

static int likeness(const struct sketch *a, const struct sketch *b)
{
    int shared = 0;
    for (size_t i = 0; i < SKETCH_BUCKETS; i++)
        shared += MIN(a->buckets[i], b->buckets[i]);
    return shared ? 100 * shared / (a->total + b->total - shared) : 0;
}

static int score_of(const struct suitor *a, const struct suitor *b)
{
    if (a->unit->module_key != b->unit->module_key || (a->unit->name_key && b->unit->name_key))
        return 0;
    int score = circumstances(a, b);
    int smaller = MIN(a->sketch->total, b->sketch->total);
    int larger = MAX(a->sketch->total, b->sketch->total);
    if (100 * smaller < (ENOUGH - score) * larger)
        return 0;
    int alike = likeness(a->sketch, b->sketch);
    return alike < LEAST_LIKENESS ? 0 : score + alike;
}

static void consider(struct suitor *suitor, size_t other, int score)
{
    if (score > suitor->best_score) {
        suitor->best_score = score;
        suitor->best = other;
    }
}

/* Pairs those that are each other's best. Returns whether there were any. */
static bool play_round(struct build *builds, struct sketch **const *sketches)
{
    suitor_array olds = gather_suitors(builds, OLD, sketches[OLD]);
    suitor_array news = gather_suitors(builds, NEW, sketches[NEW]);
    for (size_t i = 0; i < olds.count; i++) {
        for (size_t j = 0; j < news.count; j++) {
            int score = score_of(&olds.items[i], &news.items[j]);
            consider(&olds.items[i], j, score);
            consider(&news.items[j], i, score);
        }
    }
    bool paired = false;
    for (size_t i = 0; news.count && i < olds.count; i++) {
        const struct suitor *old = &olds.items[i];
        if (old->best_score >= ENOUGH && news.items[old->best].best == i) {
            make_partners(builds, unit_index(&builds[OLD], old->unit),
                          unit_index(&builds[NEW], news.items[old->best].unit));
            paired = true;
        }
    }
    array_free(&olds);
    array_free(&news);
    return paired;
}

void match_similar(struct build *builds)
{
    struct sketch **sketches[SIDES];
    for (enum side side = OLD; side < SIDES; side++)
        sketches[side] = xcalloc(builds[side].units.count, sizeof(struct sketch *));
    for (int round = 0; round < MOST_ROUNDS && play_round(builds, sketches);)
        round++;
    for (enum side side = OLD; side < SIDES; side++) {
        for (size_t i = 0; i < builds[side].units.count; i++)
            free(sketches[side][i]);
        free(sketches[side]);
    }
}
