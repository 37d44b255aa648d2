#include "collect/step_sites.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"

void step_sites_init(struct step_sites *sites, struct count_builder *builder)
{
    *sites = (struct step_sites){.builder = builder, .generation = 1};
    ZydisDecoderInit(&sites->decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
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
    return memcmp(a->code, b->code, sizeof a->code);
}

static void describe_branch(struct step_sites *sites, struct step_space *space,
                            struct count_run *run, const ZydisDecodedOperand *operand)
{
    uint64_t next = run->address + run->size;

    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        run->target = next + operand->imm.value.u;
        run->target_mapping = step_space_mapping(space, sites, run->target);
    } else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
               operand->mem.base == ZYDIS_REGISTER_RIP) {
        run->slot = next + (uint64_t)operand->mem.disp.value;
    }
}

static struct step_site *add_site(struct step_sites *sites, struct step_space *space,
                                  const struct step_site *key, const ZydisDecodedOperand *operands)
{
    struct step_site *site = xcalloc(1, sizeof *site);
    struct x86_cost cost = x86_cost(&key->instruction, operands);

    *site = *key;
    site->rep = cost.rep;
    site->run.code = site->code;
    site->run.size = key->instruction.length;
    site->run.instructions = 1;
    site->run.loads = cost.load;
    site->run.stores = cost.store;
    site->run.ending = cost.ending;
    site->run.target_mapping = COUNT_NO_MAPPING;
    if (cost.ending != ENDS_FALLING && cost.ending != ENDS_RETURN)
        describe_branch(sites, space, &site->run, &operands[0]);
    if (!tsearch(site, &sites->tree, compare_sites))
        abort();
    return site;
}

struct step_site *step_site_at(struct step_sites *sites, struct step_space *space, uint64_t address)
{
    struct step_site key = {.run.address = address};
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ssize_t size = pread(space->memory_fd, key.code, sizeof key.code, (off_t)address);

    key.run.mapping = step_space_mapping(space, sites, address);
    if (size <= 0 || key.run.mapping == COUNT_NO_MAPPING ||
        ZYAN_FAILED(ZydisDecoderDecodeFull(&sites->decoder, key.code, (size_t)size,
                                           &key.instruction, operands)))
        return NULL;
    memset(key.code + key.instruction.length, 0, sizeof key.code - key.instruction.length);

    struct step_site **found = tfind(&key, &sites->tree, compare_sites);
    return found ? *found : add_site(sites, space, &key, operands);
}

void step_site_read_slot(struct step_sites *sites, struct step_space *space, struct step_site *site)
{
    uint64_t target;

    if (pread(space->memory_fd, &target, sizeof target, (off_t)site->run.slot) != sizeof target)
        return;
    site->run.target = target;
    site->run.target_mapping = step_space_mapping(space, sites, target);
}
