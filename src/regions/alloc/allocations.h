/* What libtare-alloc tells libtare. The two may come from different releases: only append. */
#ifndef TARE_REGIONS_ALLOC_ALLOCATIONS_H
#define TARE_REGIONS_ALLOC_ALLOCATIONS_H

#include <stddef.h>
#include <stdint.h>

struct allocations {
    uint64_t count, bytes;
};

__attribute__((weak)) const struct allocations *tare_thread_allocations(void);

/* The calling thread's running totals, or NULL if libtare-alloc is not loaded. */
static inline const struct allocations *thread_allocations(void)
{
    return tare_thread_allocations ? tare_thread_allocations() : NULL;
}

#endif
