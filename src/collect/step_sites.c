#include "collect/step_sites.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"

void step_sites_init(struct step_sites *sites, struct count_builder *builder)
{
    *sites = (struct step_sites){.builder = builder, .generation = 1};
}

static void hand_over(const void *node, VISIT visit, void *builder)
{
    const struct step_site *site = *(struct step_site *const *)node;

    if ((visit == postorder || visit == leaf) && (site->run.count || site->run.rep_iterations))
        count_builder_add_run(builder, &site->run);
}

void step_sites_finish(struct step_sites *sites)
{
    twalk_r(sites->tree, hand_over, sites->builder);
    tdestroy(sites->tree, free);
    sites->tree = NULL;
}

/* The code is part of the key, so a rewritten instruction is a new site. */
static int compare_sites(const void *left, const void *right)
{
    const struct step_site *a = left, *b = right;

    if (a->run.address != b->run.address)
        return a->run.address < b->run.address ? -1 : 1;
    if (a->run.mapping != b->run.mapping)
        return a->run.mapping < b->run.mapping ? -1 : 1;
    return memcmp(a->instruction.code, b->instruction.code, sizeof a->instruction.code);
}

static struct step_site *add_site(struct step_sites *sites, struct step_space *space,
                                  const struct step_site *key)
{
    struct step_site *site = xcalloc(1, sizeof *site);
    const struct step_instruction *instruction = &site->instruction;

    *site = *key;
    site->run.code = instruction->code;
    site->run.size = instruction->size;
    site->run.instructions = 1;
    site->run.loads = instruction->load;
    site->run.stores = instruction->store;
    site->run.ending = instruction->ending;
    site->run.slot = instruction->slot;
    site->run.target = instruction->target;
    site->run.target_mapping = instruction->target
                                   ? step_space_mapping(space, sites, instruction->target)
                                   : COUNT_NO_MAPPING;
    if (!tsearch(site, &sites->tree, compare_sites))
        abort();
    return site;
}

struct step_site *step_site_at(struct step_sites *sites, struct step_space *space, uint64_t address)
{
    struct step_site key = {.run.address = address};

    key.run.mapping = step_space_mapping(space, sites, address);
    if (key.run.mapping == COUNT_NO_MAPPING ||
        !step_decode(space->memory_fd, address, &key.instruction))
        return NULL;

    struct step_site **found = tfind(&key, &sites->tree, compare_sites);
    return found ? *found : add_site(sites, space, &key);
}

void step_site_read_slot(struct step_sites *sites, struct step_space *space, struct step_site *site)
{
    uint64_t target;

    if (pread(space->memory_fd, &target, sizeof target, (off_t)site->run.slot) != sizeof target)
        return;
    site->run.target = target;
    site->run.target_mapping = step_space_mapping(space, sites, target);
}
