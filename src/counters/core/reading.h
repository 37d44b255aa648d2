/* A counter's value, with the times that say how much of the run it covers. */
#ifndef TARE_COUNTERS_CORE_READING_H
#define TARE_COUNTERS_CORE_READING_H

#include <stdbool.h>
#include <stdint.h>

struct reading {
    uint64_t count;
    uint64_t enabled, running; /* nanoseconds: wanted, and on a counter */
};

static inline struct reading reading_since(struct reading start, struct reading end)
{
    return (struct reading){end.count - start.count, end.enabled - start.enabled,
                            end.running - start.running};
}

/* It was wanted but never got a counter, so its 0 means nothing. */
static inline bool reading_never_ran(struct reading reading)
{
    return reading.enabled && !reading.running;
}

static inline bool reading_is_scaled(struct reading reading)
{
    return reading.running < reading.enabled;
}

static inline double reading_coverage(struct reading reading)
{
    return reading_is_scaled(reading) ? (double)reading.running / (double)reading.enabled : 1;
}

/* The count, scaled up to the whole time if the counter was shared. */
static inline uint64_t reading_estimate(struct reading reading)
{
    if (!reading_is_scaled(reading) || !reading.running)
        return reading.count;
    unsigned __int128 scaled = (unsigned __int128)reading.count * reading.enabled / reading.running;
    return scaled > UINT64_MAX ? UINT64_MAX : (uint64_t)scaled;
}

/* One thread's counters on two kinds of core. Each is enabled throughout but runs only on its own
 * kind, so scaling them one by one would count the time twice. */
static inline struct reading reading_across_cores(struct reading a, struct reading b)
{
    struct reading sum = {a.count + b.count, a.enabled > b.enabled ? a.enabled : b.enabled,
                          a.running + b.running};

    /* They are not read at the same instant. */
    if (sum.running >= sum.enabled - sum.enabled / 1000)
        sum.running = sum.enabled;
    return sum;
}

#endif
