/* The part of the address mode that runs with the program: it takes the accesses that got past the
 * filter of probe.h through the cache model, and keeps the misses where tare reads them. */
#ifndef TARE_ENGINE_SIMULATE_H
#define TARE_ENGINE_SIMULATE_H

#include "engine/memory/operands.h"
#include "memory/cache_model.h"
#include "wire/misses.h"

#define FILTER_LINES 256U
#define MAX_SITES (UINT32_C(2) << 20)
#define PRIVATE_ENTRIES (UINT32_C(1) << 18)

enum site_kind {
    SITE_PLAIN,
    SITE_STRING,
    SITE_GATHER
};

/* One emitted probe. It lives on the heap, and is the argument of its helper call. */
struct site {
    uint64_t address;
    uint32_t mapping, number;
    uint8_t kind, access;
    uint8_t element_bytes, lanes, shift;
};

/* A thread's state, in its extent: a new record starts it afresh. */
struct simulation {
    struct misses misses;
    /* Minus four times the address of a recent line, for loads and for stores. */
    _Alignas(64) uint64_t filters[2][FILTER_LINES];
    uint64_t displaced[2][FILTER_LINES];
    uint64_t saved_rcx, saved_r11;
    uint64_t address, count_left; /* what a probe hands over */
    _Alignas(64) uint8_t indexes[64];
    struct cache_model model;
    _Alignas(64) uint64_t private_entries[PRIVATE_ENTRIES];
    uint32_t row_of_site[MAX_SITES]; /* plus one */
};

/* From GS. */
#define SIMULATION_OFFSET(field)                                                                   \
    ((uint32_t)(THREAD_COUNTERS + MISSES_OFFSET + offsetof(struct simulation, field)))

static inline bool uses_store_filter(enum cache_access access)
{
    return access != ACCESS_LOAD && access != ACCESS_PREFETCH;
}

/* After record_join. */
void simulation_join(struct thread *thread);

#endif
