/* Private to the sampler: the kernel's records of samples and mappings, from each processor. */
#ifndef TARE_COLLECT_SAMPLE_RING_H
#define TARE_COLLECT_SAMPLE_RING_H

#include <linux/perf_event.h>

#include "collect/sample_store.h"

struct ring {
    int fd;
    struct perf_event_mmap_page *page;
    size_t size; /* of the records' part */
    int processor;
};

struct ring_record {
    uint64_t time;
    uint32_t type;
    pid_t pid, parent;
    uint64_t address, weight;
    struct code_range range;
};

/* Records wait here until every ring has been read past their time. Starts as {0}. */
struct ring_queue {
    ARRAY(struct ring_record) records;
    uint64_t lost, throttles;
};

/* Asks for the records that a ring can read. */
void ring_configure(struct perf_event_attr *attributes);
/* On failure, errno says why. The descriptor stays the caller's. */
bool ring_map(struct ring *ring, int fd);
void ring_unmap(struct ring *ring);

void ring_read(const struct ring *ring, struct ring_queue *queue);
/* Passes on the records from before `until`, in order of time. */
void ring_queue_flush(struct ring_queue *queue, struct sample_store *store, uint64_t start_ns,
                      uint64_t until);

#endif
