/* Reads an engine's record. The program could have scribbled on it, so nothing in it is trusted. */
#ifndef TARE_COLLECT_TRANSLATED_RECORD_H
#define TARE_COLLECT_TRANSLATED_RECORD_H

#include "collect/translated_ready.h"
#include "wire/record.h"

struct record_reader {
    const struct record *record;
    uint32_t extent;
    uint32_t position;  /* in the log */
    uint32_t allocated; /* of the record, ahead of the engine */
    bool damaged, counted;
    ARRAY(uint32_t) mappings; /* as the builder numbers them */
    ARRAY(const struct block_entry *) blocks;
    struct ready_runs ready;
    ARRAY(const struct unit_entry *) units;
    ARRAY(const struct stop_entry *) stops;
    ARRAY(const struct thread_entry *) threads;
    ARRAY(const struct warning_entry *) warnings;
};

/* Returns the builder's number for the mapping. */
uint32_t add_origin(struct count_builder *builder, const struct code_origin *origin,
                    const char *path, int pid);

bool record_reader_open(struct record_reader *reader, int ledger_fd, uint32_t extent);

/* A whole block, without its counts. */
struct count_run record_reader_run(const struct record_reader *reader,
                                   const struct block_entry *block);

/* Takes in the log up to `end`. Doing so while the program runs saves time afterwards. */
void record_reader_catch_up(struct record_reader *reader, uint32_t end,
                            struct count_builder *builder);

/* Gives the record the pages that its log will soon need, so that the engine only has to map them.
 * Unmaps what has been read of a long log, which is not needed again until the end. */
void record_reader_tend_pages(struct record_reader *reader);

/* Works out how often each block ran, and gives that to the builder. */
void record_reader_count(struct record_reader *reader, int ledger_fd,
                         const struct engine_options *options, struct count_builder *builder);

void record_reader_close(struct record_reader *reader);

#endif
