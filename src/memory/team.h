/* Threads that are each pinned to a processor, with memory of their own that is local to it. */
#ifndef TARE_MEMORY_TEAM_H
#define TARE_MEMORY_TEAM_H

#include <pthread.h>
#include <stddef.h>

#include "base/error.h"

struct team;

struct member {
    struct team *team;
    size_t index;
    char *memory; /* not yet touched, so that it is placed where this thread runs */
    pthread_t thread;
};

struct team {
    const int *cpus;
    size_t size;
    size_t bytes; /* for each member */
    void (*work)(const struct member *member);
    void *context;
    /* team_run sets the rest. */
    pthread_mutex_t gate;
    pthread_barrier_t barrier;
    bool complete;
};

/* Has every member work, or none. */
bool team_run(struct team *team, struct error *error);
/* Returns when every member has called it. */
void team_meet(const struct member *member);

#endif
