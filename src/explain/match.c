/* Pairs the units of two builds. Each round gives those still single a key, and pairs equal keys;
 * the rounds go from the surest evidence to the weakest. */
#include "explain/build.h"

enum clue {
    BY_NAME = 1 << 0, /* without it, a round is for code that has no name */
    BY_DIRECTORY = 1 << 1,
    BY_FILE = 1 << 2,
    BY_SYMBOL = 1 << 3,
    BY_BYTES = 1 << 4, /* and address */
    BY_CODE = 1 << 5,
    BY_CALLS = 1 << 6,
    BY_INSTRUCTIONS = 1 << 7,
    BY_NEIGHBOURS = 1 << 8, /* the callers and callees that have partners */
    BY_POSITION = 1 << 9,   /* the last unit before it that has a partner */
    ANY_MODULE = 1 << 10,
    IN_ORDER = 1 << 11, /* else a key must be unique on both sides */
};

static const unsigned named_rounds[] = {
    BY_NAME | BY_FILE | BY_DIRECTORY,
    BY_NAME | BY_FILE,
    BY_NAME | BY_BYTES | IN_ORDER,
    BY_NAME | BY_CODE,
    BY_NAME | BY_CODE | BY_NEIGHBOURS,
    BY_NAME | BY_NEIGHBOURS,
    BY_NAME | BY_CODE | BY_CALLS | BY_INSTRUCTIONS | IN_ORDER,
    BY_NAME | BY_SYMBOL,
    BY_NAME | BY_CODE | IN_ORDER,
    BY_NAME | BY_CALLS,
    BY_NAME | IN_ORDER,
    BY_NAME | ANY_MODULE,
};

static const unsigned nameless_rounds[] = {
    BY_BYTES | IN_ORDER,
    BY_CODE,
    BY_CODE | BY_NEIGHBOURS,
    BY_CODE | BY_POSITION,
    BY_CODE | BY_CALLS | BY_INSTRUCTIONS,
    BY_CODE | BY_NEIGHBOURS | IN_ORDER,
    BY_CODE | BY_POSITION | IN_ORDER,
    BY_CODE | IN_ORDER,
};

void make_partners(struct build *builds, uint32_t old, uint32_t new)
{
    builds[OLD].units.items[old].partner = new;
    builds[NEW].units.items[new].partner = old;
}

uint64_t pair_number(const struct build *builds, enum side side, uint32_t unit)
{
    uint32_t partner = builds[side].units.items[unit].partner;
    return partner == PROFILE_NONE ? 0 : 1 + (uint64_t)(side == OLD ? unit : partner);
}

static uint64_t with(uint64_t key, uint64_t clue)
{
    return hash_bytes(&clue, sizeof clue, key);
}

static uint64_t neighbours_key(const struct build *builds, enum side side, uint32_t unit)
{
    call_array lists[] = {calls_of(&builds[side].callers, unit),
                          calls_of(&builds[side].callees, unit)};
    uint64_t sum = 0;
    for (size_t i = 0; i < LENGTH(lists); i++) {
        array_each (call, &lists[i]) {
            uint64_t pair = pair_number(builds, side, call->other);
            sum += pair ? with(i, pair) : 0;
        }
    }
    return sum;
}

/* Of a path's last one or two components. */
static uint64_t path_key(const char *path, bool with_directory)
{
    const char *start = basename(path);
    if (with_directory && start > path)
        for (start--; start > path && start[-1] != '/';)
            start--;
    return hash_text(start);
}

static uint64_t unit_key(struct build *builds, enum side side, const struct unit *unit,
                         unsigned clues, uint64_t position)
{
    struct build *build = &builds[side];
    const struct profile_function *function = unit_function(build, unit);
    uint64_t key = clues & ANY_MODULE ? 0 : unit->module_key;
    if (clues & BY_NAME)
        key = with(with(key, unit->name_key),
                   unit->bound_to_file || (clues & BY_FILE) ? unit->file_key : 0);
    if ((clues & BY_FILE) && function->file)
        key = with(key, path_key(function->file, clues & BY_DIRECTORY));
    if ((clues & BY_SYMBOL) && function->symbol)
        key = with(key, hash_text(function->symbol));
    if (clues & BY_BYTES)
        key = with(with(key, function->address), function_bytes_hash(build, unit->function));
    if (clues & BY_CODE)
        key = with(key, unit_code_hash(build, unit));
    if (clues & BY_NEIGHBOURS)
        key = with(key, neighbours_key(builds, side, unit_index(build, unit)));
    key = with(key, clues & BY_CALLS ? unit->calls : 0);
    key = with(key, clues & BY_INSTRUCTIONS ? unit->instructions : 0);
    return with(key, clues & BY_POSITION ? position : 0);
}

/* The single units that have one key. */
struct pool {
    uint32_t counts[SIDES], first[SIDES], last[SIDES];
};

struct round {
    unsigned clues;
    struct map numbers; /* from a key to an index plus 1 */
    ARRAY(struct pool) pools;
    uint32_t *next[SIDES]; /* by unit: the next in its pool */
};

static void fill_pools(struct round *round, struct build *builds, enum side side)
{
    uint64_t position = 0;
    round->next[side] = xcalloc(builds[side].units.count, sizeof(uint32_t));
    for (uint32_t i = 0; i < builds[side].units.count; i++) {
        const struct unit *unit = &builds[side].units.items[i];
        if (unit->partner != PROFILE_NONE) {
            position = pair_number(builds, side, i);
            continue;
        }
        if (round->clues & BY_NAME ? !unit->name_key : !unit->may_match_by_code)
            continue;
        if ((round->clues & BY_BYTES) &&
            !slices_of(&builds[side].index.parts, unit->function).count)
            continue;
        uint64_t key = unit_key(builds, side, unit, round->clues, position);
        uint64_t *number = map_put(&round->numbers, key);
        if (!*number) {
            array_push(&round->pools, (struct pool){0});
            *number = round->pools.count;
        }
        struct pool *pool = &round->pools.items[*number - 1];
        if (pool->counts[side]++)
            round->next[side][pool->last[side]] = i;
        else
            pool->first[side] = i;
        pool->last[side] = i;
    }
}

static void play_round(struct build *builds, unsigned clues)
{
    struct round round = {.clues = clues};
    array_reserve(&round.pools, 1);
    fill_pools(&round, builds, OLD);
    fill_pools(&round, builds, NEW);
    array_each (pool, &round.pools) {
        if (!(clues & IN_ORDER) && (pool->counts[OLD] != 1 || pool->counts[NEW] != 1))
            continue;
        uint32_t old = pool->first[OLD];
        uint32_t new = pool->first[NEW];
        for (uint32_t i = 0; i < pool->counts[OLD] && i < pool->counts[NEW]; i++) {
            /* Two different names are two functions, whatever their code. */
            if ((clues & BY_NAME) || !builds[OLD].units.items[old].name_key ||
                !builds[NEW].units.items[new].name_key)
                make_partners(builds, old, new);
            old = round.next[OLD][old];
            new = round.next[NEW][new];
        }
    }
    free(round.next[OLD]);
    free(round.next[NEW]);
    array_free(&round.pools);
    map_free(&round.numbers);
}

/* Modules that only one build has may be one module renamed, so they all get the same key. */
static void pool_strange_modules(struct build *builds)
{
    struct map sides = {0};
    for (enum side side = OLD; side < SIDES; side++)
        array_each (unit, &builds[side].units)
            *map_put(&sides, unit->module_key) |= 1U << side;
    for (enum side side = OLD; side < SIDES; side++)
        array_each (unit, &builds[side].units)
            if (*map_put(&sides, unit->module_key) != (1U << OLD | 1U << NEW))
                unit->module_key = 0;
    map_free(&sides);
}

/* If each side ran just one of several statics with a name, only their files can pair them. */
static void bind_lone_statics(struct build *builds)
{
    struct map counts = {0}; /* OLD in the low half, NEW in the high */
    for (enum side side = OLD; side < SIDES; side++)
        array_each (unit, &builds[side].units)
            if (unit->file_key)
                *map_put(&counts, with(unit->module_key, unit->name_key)) += 1ULL << 32 * side;
    for (enum side side = OLD; side < SIDES; side++)
        array_each (unit, &builds[side].units)
            if (unit->file_key)
                unit->bound_to_file =
                    *map_put(&counts, with(unit->module_key, unit->name_key)) == (1ULL << 32 | 1);
    map_free(&counts);
}

/* A named function takes part only if the other build's module has more nameless functions than
 * `factor` times its own. */
static void choose_for_code_matching(struct build *builds, uint64_t factor)
{
    struct map nameless[SIDES] = {0};
    for (enum side side = OLD; side < SIDES; side++)
        array_each (unit, &builds[side].units)
            if (!unit->name_key)
                ++*map_put(&nameless[side], unit->module_key);
    for (enum side side = OLD; side < SIDES; side++)
        array_each (unit, &builds[side].units)
            unit->may_match_by_code =
                !unit->name_key || *map_put(&nameless[!side], unit->module_key) >
                                       factor * *map_put(&nameless[side], unit->module_key);
    map_free(&nameless[OLD]);
    map_free(&nameless[NEW]);
}

void match_units(struct build *builds)
{
    pool_strange_modules(builds);
    bind_lone_statics(builds);
    /* Most names are unique, and this spares them the dearer rounds. */
    play_round(builds, BY_NAME);
    for (size_t i = 0; i < LENGTH(named_rounds); i++)
        play_round(builds, named_rounds[i]);
    choose_for_code_matching(builds, 0);
    for (size_t i = 0; i < LENGTH(nameless_rounds); i++)
        play_round(builds, nameless_rounds[i]);
    /* Mere likeness gives a name away only where the other build was stripped of its names. */
    choose_for_code_matching(builds, 2);
    match_similar(builds);
}
