/* Machine code whose counts are known by hand, to try counters on. */
#ifndef TARE_ARCH_KNOWN_H
#define TARE_ARCH_KNOWN_H

#include <stddef.h>
#include <stdint.h>

struct known_work {
    uint64_t iterations; /* of an empty loop; at least 1 */
    char *memory;        /* one byte is stored in each of its pages */
    uint64_t pages;      /* at least 1 */
    uint64_t page_size;
};

struct known_counts {
    uint64_t instructions;
    uint64_t branches; /* all of them conditional */
};

/* Enables a perf event, does the work, and disables the event, with no compiler in between. With an
 * `event_fd` of -1 it only does the work. Returns what user mode ran while the event was on. */
struct known_counts known_run(int event_fd, struct known_work work);

#endif
