/* What /proc says about a stepped thread's memory. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "collect/step_sites.h"

bool step_space_open(struct step_space *space, pid_t tid)
{
    char path[64];

    *space = (struct step_space){.pid = process_of_thread(tid), .tid = tid};
    snprintf(path, sizeof path, "/proc/%d/mem", tid);
    space->memory_fd = open(path, O_RDWR | O_CLOEXEC);
    return space->memory_fd >= 0;
}

void step_space_close(struct step_space *space)
{
    code_map_free(&space->code);
    if (space->memory_fd >= 0)
        close(space->memory_fd);
    space->memory_fd = -1;
}

uint32_t step_space_mapping(struct step_space *space, const struct step_sites *sites,
                            uint64_t address)
{
    if (space->generation != sites->generation) {
        code_map_read(&space->code, space->tid);
        space->generation = sites->generation;
    }
    struct code_range *range = code_map_find(&space->code, address);
    return range ? code_range_mapping(range, sites->builder, space->pid) : COUNT_NO_MAPPING;
}
