/* Works out who called whom from the branches that lead to functions' entries. */
#include <sys/param.h>

#include "base/sort.h"
#include "collect/count_module.h"

struct edge {
    uint64_t key; /* the callee above the caller, which is the profile's order */
    uint64_t calls;
};

typedef ARRAY(struct edge) edge_array;

/* Where a PLT stub leads. Processes can bind one stub differently, and then nobody can tell. */
struct stub {
    uint32_t target;
    bool bound, ambiguous;
    uint64_t unclaimed; /* passes that have not been credited to a caller of the stub */
};

enum {
    LONGEST_STUB_CHAIN = 4
};

static uint64_t edge_key(uint32_t caller, uint32_t callee)
{
    return (uint64_t)callee << 32 | caller;
}

static uint32_t edge_callee(struct edge edge)
{
    return (uint32_t)(edge.key >> 32);
}

static uint32_t edge_caller(struct edge edge)
{
    return (uint32_t)edge.key;
}

static void add_edge(edge_array *edges, uint32_t caller, uint32_t callee, uint64_t calls)
{
    if (calls)
        array_push(edges, (struct edge){edge_key(caller, callee), calls});
}

static void follow_run(struct profile *profile, const struct count_module *modules,
                       const struct profile_run *run, edge_array *edges)
{
    const uint64_t *callee = map_get(&modules[run->target_module].entries, run->target);
    if (!callee)
        return;
    uint64_t passes = run->ending == ENDS_CONDITIONAL ? run->taken : run->count;
    if (*callee == run->function && (run->ending == ENDS_CONDITIONAL || run->ending == ENDS_JUMP)) {
        struct profile_function *function = &profile->functions.items[run->function];
        function->calls -= MIN(passes, function->calls);
    } else {
        add_edge(edges, run->function, (uint32_t)*callee, passes);
    }
}

static bool is_stub(const struct profile *profile, uint32_t function)
{
    return profile->functions.items[function].flags & FUNCTION_STUB;
}

/* Moves the edges that leave a stub through its slot out of `edges`. */
static void bind_stubs(const struct profile *profile, edge_array *edges, struct stub *stubs)
{
    array_each (edge, edges) {
        if (!is_stub(profile, edge_caller(*edge)))
            continue;
        struct stub *stub = &stubs[edge_caller(*edge)];
        /* A lazy stub's first pass also goes to the loader, by way of "[plt]". */
        if (!profile->functions.items[edge_callee(*edge)].symbol &&
            !(profile->functions.items[edge_callee(*edge)].flags & FUNCTION_UNNAMED))
            continue;
        if (stub->bound && stub->target != edge_callee(*edge)) {
            stub->ambiguous = true;
            continue;
        }
        stub->bound = true;
        stub->target = edge_callee(*edge);
        stub->unclaimed += edge->calls;
        edge->calls = 0;
    }
}

/* The caller of foo is whoever called foo@plt. */
static void see_through_stubs(const struct profile *profile, edge_array *edges)
{
    struct stub *stubs = xcalloc(profile->functions.count, sizeof *stubs);
    bind_stubs(profile, edges, stubs);
    size_t direct = edges->count;
    for (size_t i = 0; i < direct; i++) {
        struct edge edge = edges->items[i];
        struct stub *stub = &stubs[edge_callee(edge)];
        for (int hops = 0; stub->bound && !stub->ambiguous && hops < LONGEST_STUB_CHAIN; hops++) {
            edge.calls = MIN(edge.calls, stub->unclaimed);
            stub->unclaimed -= edge.calls;
            add_edge(edges, edge_caller(edge), stub->target, edge.calls);
            stub = &stubs[stub->target];
        }
    }
    for (uint32_t i = 0; i < profile->functions.count; i++)
        add_edge(edges, i, stubs[i].target, stubs[i].unclaimed);
    free(stubs);
}

/* Frees the edges. */
static void store_edges(struct profile *profile, edge_array edges)
{
    profile->calls.count = 0;
    array_sort(&edges, key);
    for (size_t i = 0; i < edges.count;) {
        struct edge sum = {edges.items[i].key, 0};
        for (; i < edges.count && edges.items[i].key == sum.key; i++)
            sum.calls += edges.items[i].calls;
        if (sum.calls)
            array_push(&profile->calls,
                       (struct profile_call){edge_caller(sum), edge_callee(sum), sum.calls});
    }
    array_free(&edges);
}

void count_find_calls(struct profile *profile, const struct count_module *modules)
{
    edge_array edges = {0};
    array_each (module, &profile->modules)
        array_each (run, &module->runs)
            if (run->target_module != PROFILE_NONE)
                follow_run(profile, modules, run, &edges);
    see_through_stubs(profile, &edges);
    store_edges(profile, edges);
}

void count_calls_from_contexts(struct profile *profile)
{
    struct map sums = {0};
    const struct profile_context *contexts = profile->contexts.items;
    array_each (context, &profile->contexts)
        if (context->parent != PROFILE_NONE)
            *map_put(&sums, edge_key(contexts[context->parent].function, context->function)) +=
                context->calls;
    edge_array edges = {0};
    for (struct map_entry *sum = NULL; (sum = map_next(&sums, sum));)
        array_push(&edges, (struct edge){sum->key, sum->value});
    map_free(&sums);
    store_edges(profile, edges);
}
