/* The stepper's counts: one site for each instruction that it has seen. */
#ifndef TARE_COLLECT_STEP_SITES_H
#define TARE_COLLECT_STEP_SITES_H

#include <stdbool.h>
#include <sys/types.h>

#include "arch/step.h"
#include "collect/code_map.h"

struct step_site {
    struct count_run run; /* of one instruction */
    struct step_instruction instruction;
};

/* One thread's view of its memory. */
struct step_space {
    pid_t pid, tid;
    int memory_fd;
    struct code_map code;
    uint64_t generation;
};

struct step_sites {
    struct count_builder *builder;
    void *tree;
    uint64_t generation; /* add one when any process may have changed its mappings */
    bool uncertain;      /* some step_outcome was */
};

void step_sites_init(struct step_sites *sites, struct count_builder *builder);

/* Hands every site to the builder, and frees it. */
void step_sites_finish(struct step_sites *sites);

/* The instruction that is at this address now, or NULL if there is none that could run. */
struct step_site *step_site_at(struct step_sites *sites, struct step_space *space,
                               uint64_t address);

/* Notes where the site's slot points now. */
void step_site_read_slot(struct step_sites *sites, struct step_space *space,
                         struct step_site *site);

/* Open it again after exec. Returns false, with errno set, if the memory cannot be read. */
bool step_space_open(struct step_space *space, pid_t tid);
void step_space_close(struct step_space *space);

/* The builder's number for the mapping at this address, or COUNT_NO_MAPPING. */
uint32_t step_space_mapping(struct step_space *space, const struct step_sites *sites,
                            uint64_t address);

#endif
