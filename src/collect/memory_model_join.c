#include "collect/memory_model_join.h"

#include <string.h>

#include "base/sort.h"
#include "profile/sampling.h"

/* The runs have different ways to name generated code, and place it at different addresses. */
static uint32_t same_module(const struct profile *profile, const struct profile_module *wanted)
{
    for (uint32_t i = 0; i < profile->modules.count && wanted->kind != MODULE_GENERATED; i++) {
        const struct profile_module *module = &profile->modules.items[i];
        bool by_id = module->build_id && wanted->build_id;

        if (module->kind == wanted->kind && module->runs.count &&
            strcmp(by_id ? module->build_id : module->path,
                   by_id ? wanted->build_id : wanted->path) == 0)
            return i;
    }
    return PROFILE_NONE;
}

/* Runs overlap, so the one that starts nearest may end too soon. None is longer than this. */
#define LONGEST_RUN_BYTES 512U

static uint32_t function_that_ran(const struct profile_module *module, uint64_t address)
{
    for (size_t i = array_count_up_to(&module->runs, address, address); i-- > 0;) {
        const struct profile_run *run = &module->runs.items[i];

        if (address - run->address < run->size)
            return run->function;
        if (address - run->address > LONGEST_RUN_BYTES)
            break;
    }
    return PROFILE_NONE;
}

struct moved_site {
    uint64_t module, address;
    uint32_t function, old_index;
};

static void move_sites(const struct profile *native, struct profile *profile, uint32_t *new_indexes)
{
    ARRAY(struct moved_site) moved = {0};
    uint32_t module = PROFILE_NONE;

    for (uint32_t i = 0; i < native->sampling.sites.count; i++) {
        const struct profile_site *site = &native->sampling.sites.items[i];

        if (!i || site->module != site[-1].module)
            module = same_module(profile, &native->modules.items[site->module]);
        uint32_t function = module == PROFILE_NONE
                                ? PROFILE_NONE
                                : function_that_ran(&profile->modules.items[module], site->address);
        new_indexes[i] = PROFILE_NONE;
        if (function != PROFILE_NONE)
            array_push(&moved, (struct moved_site){module, site->address, function, i});
    }
    array_sort(&moved, address);
    array_sort(&moved, module);
    array_each (next, &moved) {
        struct profile_site site = native->sampling.sites.items[next->old_index];

        site.module = (uint32_t)next->module;
        site.function = next->function;
        new_indexes[next->old_index] = (uint32_t)profile->sampling.sites.count;
        array_push(&profile->sampling.sites, site);
    }
    array_free(&moved);
}

static void move_samples(const struct profile *native, struct profile *profile,
                         sample_timeline *timeline)
{
    const struct profile_sampling *from = &native->sampling;
    struct profile_sampling *to = &profile->sampling;
    uint32_t *new_indexes = xcalloc(from->sites.count + 1, sizeof *new_indexes);

    move_sites(native, profile, new_indexes);
    array_each (sample, timeline)
        sample->site = new_indexes[sample->site];
    free(new_indexes);
    sampling_add_up(profile);

    double kept = from->weight ? (double)to->weight / (double)from->weight : 1;
    to->event = arena_strdup(&profile->arena, from->event);
    to->measures_time = from->measures_time;
    to->seconds = from->seconds * kept;
    to->effective_samples = from->effective_samples * kept;
}

/* No processor retires more instructions in a cycle, and no memory makes each take longer. */
#define MOST_INSTRUCTIONS_PER_CYCLE 10
#define LONGEST_INSTRUCTION_SECONDS 1e-6
#define NOTABLE_SHARE 0.1
#define NOTABLE_SECONDS 0.02

static double generated_seconds(const struct profile *native)
{
    uint64_t weight = 0;

    array_each (site, &native->sampling.sites)
        weight += native->modules.items[site->module].kind == MODULE_GENERATED ? site->weight : 0;
    return weight ? sampling_seconds(&native->sampling, weight).value : 0;
}

/* How much of the first run's time the second's instructions cannot be squared with. */
static double discordant_seconds(const struct profile *profile,
                                 const struct memory_evidence *evidence)
{
    double instructions = 0, too_slow = 0;

    array_each (function, &profile->functions) {
        double work = (double)(function->instructions + function->rep_iterations);
        double seconds = function->sample_weight
                             ? sampling_seconds(&profile->sampling, function->sample_weight).low
                             : 0;

        instructions += (double)function->instructions;
        too_slow += seconds > work * LONGEST_INSTRUCTION_SECONDS ? seconds : 0;
    }
    double shortest =
        instructions / evidence->paces.items[0].cycles_per_second / MOST_INSTRUCTIONS_PER_CYCLE;
    return too_slow + (shortest > evidence->user_seconds ? shortest - evidence->user_seconds : 0);
}

static void compare_work(const struct profile *native, struct profile *profile,
                         const struct memory_evidence *evidence)
{
    double notable = NOTABLE_SHARE * evidence->user_seconds + NOTABLE_SECONDS;
    double generated = generated_seconds(native);
    double unmatched = evidence->user_seconds - profile->sampling.seconds - generated;

    if (generated > notable)
        profile_warn(profile,
                     "%.0f%% of the time was in generated code, which cannot be matched between "
                     "the two runs, so its stalls are estimated from its misses alone",
                     100 * generated / evidence->user_seconds);
    if (unmatched + discordant_seconds(profile, evidence) > notable)
        profile_warn(profile, "the two runs did different work: where the first spent its time "
                              "does not fit what the second ran; make the command do the same "
                              "each time");
}

void memory_join_runs(const struct profile *native, struct profile *profile,
                      struct memory_evidence *evidence)
{
    array_each (total, &native->totals)
        profile_set_total(profile, total->name, total->figure);
    array_each (fact, &native->facts)
        profile_set_fact(profile, fact->name, fact->value);
    array_each (warning, &native->warnings)
        profile_warn(profile, "%s", *warning);
    move_samples(native, profile, &evidence->timeline);
    if (evidence->modelled && !evidence->timeline.is_refused)
        compare_work(native, profile, evidence);
    array_each (site, &evidence->misses)
        site->function = function_that_ran(&profile->modules.items[site->module], site->address);
}
