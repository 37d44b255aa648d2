#include "collect/sample_store.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/sort.h"
#include "profile/sampling.h"

struct code_map *store_map(struct sample_store *store, pid_t pid)
{
    uint64_t *number = map_put(&store->map_numbers, (uint32_t)pid);

    if (!*number) {
        array_push(&store->maps, (struct code_map){0});
        *number = store->maps.count;
    }
    return &store->maps.items[*number - 1];
}

void store_fork(struct sample_store *store, pid_t parent, pid_t child)
{
    struct code_map copy = {0};
    const struct code_map *original = store_map(store, parent);

    array_each (range, &original->ranges)
        code_map_add(&copy, range);
    struct code_map *map = store_map(store, child);
    code_map_free(map);
    *map = copy;
}

void store_read_process(struct sample_store *store, pid_t pid)
{
    struct code_map *map = store_map(store, pid);
    char link[64], program[PATH_MAX] = "";

    code_map_free(map);
    code_map_read(map, pid);
    snprintf(link, sizeof link, "/proc/%d/exe", pid);
    if (store->profile->modules.count || readlink(link, program, sizeof program - 1) <= 0)
        return;
    array_each (range, &map->ranges)
        if (strcmp(range->path, program) == 0)
            code_range_mapping(range, store->builder, pid);
}

static uint32_t site_at(struct sample_store *store, pid_t pid, uint64_t address)
{
    struct profile_sampling *sampling = &store->profile->sampling;
    struct code_range unmapped = {.path = "", .mapping = COUNT_NO_MAPPING};
    struct code_range *range = code_map_find(store_map(store, pid), address);
    uint32_t mapping = code_range_mapping(range ? range : &unmapped, store->builder, pid);
    uint64_t *number = map_put(&store->site_numbers, hash_bytes(&address, sizeof address, mapping));

    if (!*number) {
        uint32_t module = count_builder_mark(store->builder, mapping, &address);
        array_push(&sampling->sites, (struct profile_site){address, .module = module});
        *number = sampling->sites.count;
    }
    return (uint32_t)*number - 1;
}

/* By a hash of the time: keeping every second sample could keep just one of two threads. */
static bool survives(const struct timed_sample *sample, unsigned halvings)
{
    uint64_t hash = hash_bytes(&sample->nanoseconds, sizeof sample->nanoseconds, 0);
    return !halvings || (hash * UINT64_C(0x9e3779b97f4a7c15)) >> (64 - halvings) == 0;
}

void timeline_add(sample_timeline *timeline, struct timed_sample sample)
{
    timeline->taken++;
    if (timeline->count >= TIMELINE_MOST_SAMPLES) {
        size_t kept = 0;
        timeline->halvings++;
        array_each (old, timeline)
            if (survives(old, timeline->halvings))
                timeline->items[kept++] = *old;
        timeline->count = kept;
    }
    if (survives(&sample, timeline->halvings))
        array_push(timeline, sample);
}

void store_sample(struct sample_store *store, pid_t pid, uint64_t address,
                  struct timed_sample sample)
{
    sample.weight -= MIN(store->cost_ns, sample.weight / 2);
    sample.site = site_at(store, pid, address);
    struct profile_site *site = &store->profile->sampling.sites.items[sample.site];
    site->samples++;
    site->weight += sample.weight;
    store->squared_weights += (double)sample.weight * (double)sample.weight;
    if (store->timeline)
        timeline_add(store->timeline, sample);
}

void store_note_processor(struct sample_store *store, int processor)
{
    if (store->timeline)
        store->timeline->processor = processor;
}

struct site_order {
    uint64_t module, address;
    uint32_t index;
};

/* Processes that load a module at different addresses have had a site each for one instruction. */
static void merge_sites(struct sample_store *store)
{
    struct profile_sampling *sampling = &store->profile->sampling;
    __typeof__(sampling->sites) unmerged = sampling->sites;
    ARRAY(struct site_order) order = {0};
    uint32_t *new_indexes = xcalloc(unmerged.count, sizeof *new_indexes);

    for (uint32_t i = 0; i < unmerged.count; i++)
        array_push(&order,
                   (struct site_order){unmerged.items[i].module, unmerged.items[i].address, i});
    array_sort(&order, address);
    array_sort(&order, module);
    memset(&sampling->sites, 0, sizeof sampling->sites);
    array_each (next, &order) {
        if (next == order.items || next[-1].module != next->module ||
            next[-1].address != next->address)
            array_push(&sampling->sites,
                       (struct profile_site){next->address, .module = (uint32_t)next->module});
        array_last(&sampling->sites)->samples += unmerged.items[next->index].samples;
        array_last(&sampling->sites)->weight += unmerged.items[next->index].weight;
        new_indexes[next->index] = (uint32_t)sampling->sites.count - 1;
    }
    for (size_t i = 0; store->timeline && i < store->timeline->count; i++)
        store->timeline->items[i].site = new_indexes[store->timeline->items[i].site];
    free(new_indexes);
    array_free(&order);
    array_free(&unmerged);
}

/* The builder has put each mark in its function. Whatever else it made of them is no count. */
static void take_functions_from_marks(struct profile *profile)
{
    array_each (site, &profile->sampling.sites) {
        const run_array *marks = &profile->modules.items[site->module].runs;
        site->function =
            marks->items[array_count_up_to(marks, address, site->address) - 1].function;
    }
    array_each (module, &profile->modules)
        array_free(&module->runs);
    array_each (function, &profile->functions)
        function->calls = 0;
    profile->calls.count = profile->totals.count = 0;
}

void store_finish(struct sample_store *store)
{
    struct profile_sampling *sampling = &store->profile->sampling;

    count_builder_finish(store->builder);
    merge_sites(store);
    take_functions_from_marks(store->profile);
    sampling_add_up(store->profile);
    if (sampling->weight)
        sampling->effective_samples =
            (double)sampling->weight * (double)sampling->weight / store->squared_weights;
    array_each (map, &store->maps)
        code_map_free(map);
    array_free(&store->maps);
    map_free(&store->map_numbers);
    map_free(&store->site_numbers);
}
