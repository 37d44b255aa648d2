/* Reads what the engine's cache model found. */
#ifndef TARE_COLLECT_MEMORY_MODEL_MISSES_H
#define TARE_COLLECT_MEMORY_MODEL_MISSES_H

#include "collect/memory_model.h"
#include "collect/translated_record.h"

/* Turns the address mode on, with the machine's caches. */
void misses_request(const struct memory_machine *machine, struct engine_options *options);

/* Adds the misses of the record's threads to the evidence. */
void misses_collect(const struct record_reader *reader, int ledger_fd,
                    struct count_builder *builder, struct memory_evidence *evidence);

/* Sorts them, and leaves one for each instruction. */
void misses_merge(struct memory_evidence *evidence);

#endif
