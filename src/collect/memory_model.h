/* Evidence about memory, with no hardware counters: one native run that is sampled for time, and
 * one translated run whose addresses go through a cache model. explain/stall.h weighs it. */
#ifndef TARE_COLLECT_MEMORY_MODEL_H
#define TARE_COLLECT_MEMORY_MODEL_H

#include "collect/memory_pace.h"
#include "memory/cache_model.h"

/* What a program really gets here, as `tare peak` measures it. */
struct memory_machine {
    uint64_t cache_bytes[CACHE_LEVELS]; /* growing; with only two levels, give the second twice */
    double cache_seconds[CACHE_LEVELS]; /* of one dependent load that hits there */
    double memory_seconds;              /* of one that misses them all */
    double thread_bytes_per_second;     /* the most traffic that one thread can cause */
};

struct memory_model_options {
    char *const *command; /* argv, ending in NULL */
    struct memory_machine machine;
};

/* An instruction that missed in the model. The address is the module's own. */
struct miss_site {
    uint64_t address, module;
    uint32_t function; /* PROFILE_NONE if its code was lost */
    struct cache_counts counts;
};

/* Starts as {0}. */
struct memory_evidence {
    struct memory_machine machine;
    bool modelled; /* false if a signal cut a run short: then there is no stall or traffic */
    ARRAY(struct miss_site) misses; /* sorted by module, then address */
    sample_timeline timeline;       /* a site is PROFILE_NONE if the second run never got there */
    double seconds, user_seconds;   /* of the native run */
    pace_array paces;
    uint64_t footprint_bytes; /* the pages that were touched, summed over processes */
};

/* Runs the command twice with the same standard input, and shows the first run's output. Takes a
 * profile fresh from profile_start. Fills in the second run's exact counts, modules and functions;
 * the first run's sampling, exit, signal and totals of time; and warnings, as when the runs did
 * different work or the machine was busy. On failure, error->status is 125, 126 or 127. */
bool memory_model_run(const struct memory_model_options *options, struct profile *profile,
                      struct memory_evidence *evidence, struct error *error);

void memory_evidence_free(struct memory_evidence *evidence);

#endif
