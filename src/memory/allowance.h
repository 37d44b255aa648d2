/* How much of the machine a probe may use, and how its caches are said to be laid out. */
#ifndef TARE_MEMORY_ALLOWANCE_H
#define TARE_MEMORY_ALLOWANCE_H

#include "base/array.h"

enum {
    MOST_CACHE_LEVELS = 4
};

struct allowance {
    const char *root;    /* goes before every path: "" but in tests */
    ARRAY(int) cpus;     /* to run on, at least one: separate cores first, and within any quota */
    uint64_t free_bytes; /* within every cgroup's and process limit */
    size_t cache_levels;
    uint64_t cache_bytes[MOST_CACHE_LEVELS]; /* for data, as the kernel states them */
};

struct allowance allowance_read(const char *root);
/* The stated size of all the last-level caches that the first `threads` processors use. */
uint64_t allowance_last_caches(const struct allowance *allowance, size_t threads);
void allowance_free(struct allowance *allowance);

#endif
