/* Finds the loop or branch that makes the same code do other work. */
#include <math.h>
#include <sys/param.h>

#include "explain/build.h"

/* Two listings of the same code, instruction for instruction. */
struct pair {
    const struct listed_instruction *sides[SIDES];
    size_t count;
    uint64_t entry;      /* in the new build */
    double scale;        /* new calls over old */
    double *sums[SIDES]; /* of the counts before each index */
};

struct finding {
    struct place_found found;
    double effect; /* in instructions */
};

static double count_at(const struct pair *pair, enum side side, size_t i)
{
    return (double)pair->sides[side][i].count;
}

static double cost_of(const struct pair *pair, enum side side, size_t start, size_t end)
{
    return pair->sums[side][end] - pair->sums[side][start];
}

/* The change in a range's cost that the number of calls does not account for. */
static double excess_of(const struct pair *pair, size_t start, size_t end)
{
    return cost_of(pair, NEW, start, end) - pair->scale * cost_of(pair, OLD, start, end);
}

static enum run_ending ending_at(const struct pair *pair, size_t i)
{
    return pair->sides[NEW][i].count ? pair->sides[NEW][i].ending : pair->sides[OLD][i].ending;
}

static uint64_t jumps_at(const struct pair *pair, enum side side, size_t i)
{
    const struct listed_instruction *instruction = &pair->sides[side][i];
    return instruction->ending == ENDS_JUMP ? instruction->count : instruction->taken;
}

static struct finding finding_at(const struct pair *pair, enum place_kind kind, size_t i,
                                 double effect)
{
    uint64_t address = pair->entry + pair->sides[NEW][i].offset;
    struct finding finding = {{{kind, address, .line = 0}, address}, effect};
    for (enum side side = OLD; side < SIDES; side++) {
        finding.found.place.passes[side] = pair->sides[side][i].count;
        finding.found.place.taken[side] = kind == PLACE_BRANCH ? pair->sides[side][i].taken : 0;
    }
    return finding;
}

/* A jump backwards closes a loop only if it is reached from its target; otherwise it merely comes
 * back from code that was put out of line. */
static bool closes_loop(const struct pair *pair, size_t head, size_t last)
{
    bool *reached = xcalloc(last - head + 2, sizeof *reached);
    bool anywhere = false; /* after a jump through a table */
    reached[0] = true;
    for (size_t i = head; i < last && !anywhere; i++) {
        if (!reached[i - head] || !(pair->sides[OLD][i].count | pair->sides[NEW][i].count))
            continue;
        enum run_ending ending = ending_at(pair, i);
        uint32_t target = pair->sides[NEW][i].target;
        anywhere = ending == ENDS_INDIRECT_JUMP;
        reached[i + 1 - head] |= ending != ENDS_JUMP && ending != ENDS_RETURN;
        if (target > i && target <= last)
            reached[target - head] = true;
    }
    bool closes = anywhere || reached[last - head];
    free(reached);
    return closes;
}

struct loop {
    size_t last, test; /* its last jump back, and its last conditional one */
    uint64_t jumps_back[SIDES];
};

/* The effect is what the change in iterations for each entry costs. */
static struct finding weigh_loop(const struct pair *pair, size_t head, const struct loop *loop)
{
    struct finding finding = finding_at(pair, PLACE_LOOP, loop->test ? loop->test : loop->last, 0);
    finding.found.start = pair->entry + pair->sides[NEW][head].offset;
    double entries[SIDES];
    double iterations[SIDES];
    for (enum side side = OLD; side < SIDES; side++) {
        finding.found.place.passes[side] = pair->sides[side][head].count;
        iterations[side] = count_at(pair, side, head);
        double tests = MAX(iterations[side], count_at(pair, side, loop->last));
        if (tests == 0)
            return finding;
        entries[side] = MAX(1, tests - (double)loop->jumps_back[side]);
    }
    enum side known = iterations[OLD] > 0 ? OLD : NEW;
    double each = cost_of(pair, known, head, loop->last + 1) / MAX(1, iterations[known]);
    finding.effect = each * (iterations[NEW] - iterations[OLD] * entries[NEW] / entries[OLD]);
    return finding;
}

/* The one that does most to change the work in the given direction. */
static struct finding best_loop(const struct pair *pair, double direction)
{
    struct loop *loops = xcalloc(pair->count, sizeof *loops); /* by head */
    for (size_t i = 0; i < pair->count; i++) {
        size_t head = pair->sides[NEW][i].target;
        if (head > i || !(jumps_at(pair, OLD, i) | jumps_at(pair, NEW, i)) ||
            excess_of(pair, head, i + 1) == 0 || !closes_loop(pair, head, i))
            continue;
        loops[head].last = i;
        if (ending_at(pair, i) == ENDS_CONDITIONAL)
            loops[head].test = i;
        for (enum side side = OLD; side < SIDES; side++)
            loops[head].jumps_back[side] += jumps_at(pair, side, i);
    }
    struct finding best = {0};
    for (size_t head = 0; head < pair->count; head++) {
        if (!loops[head].last)
            continue;
        struct finding finding = weigh_loop(pair, head, &loops[head]);
        finding.effect *= direction;
        best = finding.effect > best.effect ? finding : best;
    }
    free(loops);
    return best;
}

/* How much changed in the code from `start` to the next jump or return. */
static double arm_excess(const struct pair *pair, size_t start)
{
    size_t end = start;
    while (end < pair->count && ending_at(pair, end) != ENDS_JUMP &&
           ending_at(pair, end) != ENDS_RETURN)
        end++;
    return excess_of(pair, start, MIN(end + 1, pair->count));
}

static struct finding best_branch(const struct pair *pair)
{
    struct finding best = {0};
    for (size_t i = 0; i + 1 < pair->count; i++) {
        const struct listed_instruction *old = &pair->sides[OLD][i];
        const struct listed_instruction *new = &pair->sides[NEW][i];
        if (!old->count || !new->count || new->ending != ENDS_CONDITIONAL)
            continue;
        double diverted =
            fabs((double)new->taken - (double)new->count *(double)old->taken / (double)old->count);
        if (diverted < 0.5)
            continue;
        /* It answers for the code on both ways as far as it explains the change of flow there. */
        double effect = diverted;
        size_t ways[] = {i + 1, new->target};
        for (size_t w = 0; w < LENGTH(ways) && ways[w] > i && ways[w] < pair->count; w++) {
            double flow = fabs(excess_of(pair, ways[w], ways[w] + 1));
            if (flow > 0)
                effect = MAX(effect, fabs(arm_excess(pair, ways[w])) * MIN(1, diverted / flow));
        }
        if (effect > best.effect)
            best = finding_at(pair, PLACE_BRANCH, i, effect);
    }
    return best;
}

static struct finding best_stretch(const struct pair *pair, double direction)
{
    struct finding best = {0};
    for (size_t i = 0; i < pair->count; i++) {
        double effect = direction * excess_of(pair, i, i + 1);
        if (effect > best.effect)
            best = finding_at(pair, PLACE_STRETCH, i, effect);
    }
    return best;
}

static struct finding best_repeat(const struct pair *pair)
{
    struct finding best = {0};
    for (size_t i = 0; i < pair->count; i++) {
        uint64_t old = pair->sides[OLD][i].rep_iterations;
        uint64_t new = pair->sides[NEW][i].rep_iterations;
        double effect = fabs((double)new - pair->scale *(double)old) / REPEATS_PER_INSTRUCTION;
        if (effect > best.effect) {
            best = finding_at(pair, PLACE_REPEAT, i, effect);
            best.found.place.passes[OLD] = old;
            best.found.place.passes[NEW] = new;
        }
    }
    return best;
}

/* `effect` comes back as the size of the whole change, to choose among clones. */
static struct finding explain_pair(const struct pair *pair, const uint64_t *padding)
{
    double excess = excess_of(pair, 0, pair->count);
    double direction = excess < 0 ? -1 : 1;
    struct finding best = best_loop(pair, direction);
    if (best.effect < fabs(excess) / 2 || excess == 0) {
        struct finding branch = best_branch(pair);
        best = branch.effect > best.effect ? branch : best;
    }
    if (best.effect == 0)
        best = best_stretch(pair, direction);
    best.effect = best.effect > 0 ? MAX(fabs(excess), 0.5) : 0;

    struct finding repeat = best_repeat(pair);
    best = repeat.effect > best.effect ? repeat : best;
    double nops = fabs((double)padding[NEW] - pair->scale * (double)padding[OLD]);
    if (nops > best.effect)
        best = (struct finding){
            {{PLACE_PADDING, pair->entry, .passes = {padding[OLD], padding[NEW]}}, pair->entry},
            nops};
    return best;
}

static struct finding explain_clone(struct build *builds, const uint32_t *functions, double scale)
{
    struct pair pair = {.scale = scale};
    uint64_t padding[SIDES];
    for (enum side side = OLD; side < SIDES; side++) {
        listing *list = &builds[side].list;
        pair.entry = builds[side].profile->functions.items[functions[side]].address;
        listing_fill(list, &builds[side].index, functions[side]);
        padding[side] = listing_normalise(list, pair.entry);
        pair.sides[side] = list->items;
    }
    pair.count = builds[NEW].list.count;
    if (pair.count != builds[OLD].list.count)
        return (struct finding){0};
    for (enum side side = OLD; side < SIDES; side++) {
        pair.sums[side] = xcalloc(pair.count + 1, sizeof(double));
        for (size_t i = 0; i < pair.count; i++)
            pair.sums[side][i + 1] = pair.sums[side][i] + count_at(&pair, side, i);
    }
    struct finding finding = explain_pair(&pair, padding);
    free(pair.sums[OLD]);
    free(pair.sums[NEW]);
    return finding;
}

struct place_found find_place(struct build *builds, const struct unit *old, const struct unit *new)
{
    double scale = old->calls && new->calls ? (double)new->calls / (double)old->calls : 1;
    struct finding best = {0};
    each_clone (clone, &builds[OLD], old) {
        uint32_t functions[SIDES] = {clone, clone_with_code_of(builds, clone, new)};
        if (functions[NEW] == PROFILE_NONE)
            continue;
        struct finding finding = explain_clone(builds, functions, scale);
        best = finding.effect > best.effect ? finding : best;
    }
    return best.found;
}
