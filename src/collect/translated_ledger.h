/* tare's side of the ledger: it answers the engines, and turns their records into counts. */
#ifndef TARE_COLLECT_TRANSLATED_LEDGER_H
#define TARE_COLLECT_TRANSLATED_LEDGER_H

#include <poll.h>

#include "base/error.h"
#include "collect/translated_record.h"
#include "collect/translated_regions.h"

struct ledger_keeper {
    struct ledger *ledger;
    int fds[ENGINE_FD_COUNT];
    ARRAY(struct pollfd) sockets; /* the one that listens, then its connections */
    ARRAY(struct record_reader) readers;
    uint8_t is_read[MAX_EXTENTS];
    struct kept_segments segments;
    const char *only;
    struct memory_evidence *memory;
    struct profile *profile;
    struct count_builder *builder;
};

/* Everything but `only`, `memory`, `profile` and `builder`, which the caller sets. */
bool keeper_open(struct ledger_keeper *keeper, const struct engine_options *options,
                 struct error *error);

/* Waits for requests, up to a time or until a signal that `mask` lets through, and answers them. */
void keeper_serve(struct ledger_keeper *keeper, long nanoseconds, const sigset_t *mask);

/* Counts the records that are finished, and gives their memory back. Returns whether there were
 * any. */
bool keeper_collect(struct ledger_keeper *keeper);

/* Counts all the rest as they stand. Engines that still run carry on without tare. */
void keeper_collect_all(struct ledger_keeper *keeper);

void keeper_close(struct ledger_keeper *keeper);

#endif
