/* Private to the sampler: turns addresses in running processes into a profile's sites. */
#ifndef TARE_COLLECT_SAMPLE_STORE_H
#define TARE_COLLECT_SAMPLE_STORE_H

#include "base/map.h"
#include "collect/code_map.h"
#include "collect/sample.h"

/* Starts as {profile, count_builder_new(profile), .timeline = the options' own}. */
struct sample_store {
    struct profile *profile;
    struct count_builder *builder;
    sample_timeline *timeline;
    ARRAY(struct code_map) maps;
    struct map map_numbers;  /* from a process id to an index plus 1 */
    struct map site_numbers; /* from a mapping and an address to an index plus 1 */
    double squared_weights;
    uint64_t cost_ns; /* of one sample, to take off its weight */
};

/* The process's map, empty if it is new. The pointer is good until the next call. */
struct code_map *store_map(struct sample_store *store, pid_t pid);
void store_fork(struct sample_store *store, pid_t parent, pid_t child);

/* Reads a process's map from /proc. The first file that the store sees is taken for the program's
 * own, whose name stays out of function ids, so this one starts with that. */
void store_read_process(struct sample_store *store, pid_t pid);

/* The sample's `site` is ignored. */
void store_sample(struct sample_store *store, pid_t pid, uint64_t address,
                  struct timed_sample sample);

void store_note_processor(struct sample_store *store, int processor);

/* Names the functions, fills in the profile's sites, and frees the store. */
void store_finish(struct sample_store *store);

#endif
