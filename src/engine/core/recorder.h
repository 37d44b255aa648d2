/* The engine's side of the ledger: it writes the record, and places counters where tare sees them.
 * Everything here needs the engine's lock. */
#ifndef TARE_ENGINE_RECORDER_H
#define TARE_ENGINE_RECORDER_H

#include "engine/core/thread.h"
#include "wire/record.h"

extern struct ledger *ledger;
extern struct engine_options options;
extern struct record *record;
extern uint32_t record_number; /* goes up with each new record */
extern uint32_t record_extent;

/* Takes over the descriptor, and finishes the record of the engine before this one, if any. */
void recorder_attach(int ledger_fd, uint32_t previous_record);

/* Starts a new record, and leaves the last as it is. Each live thread must then join. */
void record_begin(void);
void record_join(struct thread *thread);

bool record_has_room(uint32_t log_bytes, uint32_t counters);

/* The entry is zeroed. tare sees it after record_publish. */
void *record_append(enum entry_kind kind, size_t size);
void record_publish(void);

uint32_t record_counter(int32_t weight); /* each follows the last */
uint32_t record_busy_counter(int32_t weight);

/* Returns the text in the record, so that it can be withdrawn. */
char *record_warning(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
