/* The cheapest clock that can be trusted, and its rate. */
#ifndef TARE_REGIONS_CLOCK_H
#define TARE_REGIONS_CLOCK_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

extern struct clock {
    bool by_processor;
    uint64_t scale; /* nanoseconds in 2^32 ticks */
} region_clock;

/* Takes a millisecond the first time. */
void clock_start(void);
uint64_t clock_read(clockid_t id);
void clock_sleep(long nanoseconds);

static inline uint64_t processor_ticks(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t ticks;
    __asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
    return 0;
#endif
}

static inline uint64_t clock_ticks(void)
{
    return region_clock.by_processor ? processor_ticks() : clock_read(CLOCK_MONOTONIC);
}

static inline uint64_t clock_nanoseconds(uint64_t ticks)
{
    return (uint64_t)((unsigned __int128)ticks * region_clock.scale >> 32);
}

#endif
