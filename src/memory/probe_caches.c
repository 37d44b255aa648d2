/* Fits a staircase to the latency curve: a step for each cache, and a last one for memory. */
#include <math.h>

#include "memory/probes.h"

enum {
    USUAL_LEVELS = 3,
    MOST_POINTS = 64,
    MOST_STEPS = MOST_CACHE_LEVELS + 1,
};

/* A smaller rise than this is a slope within one level, as from the TLB. */
static const double least_rise = 1.8;

struct staircase {
    double seconds[MOST_POINTS]; /* the curve, never falling */
    size_t points, steps;
    size_t starts[MOST_STEPS + 1]; /* each step's first point, then `points` */
};

static double height(const struct staircase *stairs, size_t start, size_t end)
{
    return stairs->seconds[(start + end - 1) / 2];
}

static double step_height(const struct staircase *stairs, size_t step)
{
    return height(stairs, stairs->starts[step], stairs->starts[step + 1]);
}

/* Distances are relative, since each level is a few times slower than the last. */
static double misfit(const struct staircase *stairs, size_t start, size_t end)
{
    double level = height(stairs, start, end), sum = 0;
    for (size_t i = start; i < end; i++)
        sum += fabs(stairs->seconds[i] - level) / sqrt(stairs->seconds[i] * level);
    return sum;
}

static void fit(struct staircase *stairs)
{
    /* The least misfit of steps 0 to s over the first p points, and where step s then starts. */
    double least[MOST_STEPS][MOST_POINTS + 1] = {{0}};
    size_t start_of[MOST_STEPS][MOST_POINTS + 1] = {{0}};
    for (size_t end = 1; end <= stairs->points; end++)
        least[0][end] = misfit(stairs, 0, end);
    for (size_t step = 1; step < stairs->steps; step++) {
        for (size_t end = step + 1; end <= stairs->points; end++) {
            for (size_t start = step; start < end; start++) {
                double total = least[step - 1][start] + misfit(stairs, start, end);
                if (start == step || total < least[step][end]) {
                    least[step][end] = total;
                    start_of[step][end] = start;
                }
            }
        }
    }
    stairs->starts[stairs->steps] = stairs->points;
    for (size_t step = stairs->steps; step--;)
        stairs->starts[step] = start_of[step][stairs->starts[step + 1]];
}

static bool steps_are_distinct(const struct staircase *stairs)
{
    for (size_t step = 1; step < stairs->steps; step++)
        if (step_height(stairs, step) < least_rise * step_height(stairs, step - 1))
            return false;
    return true;
}

/* Noise only ever adds time, so no working set is slower than a larger one was. */
static void smooth(struct staircase *stairs, const struct peak *peak)
{
    stairs->points = peak->latency.count < MOST_POINTS ? peak->latency.count : MOST_POINTS;
    double least = INFINITY;
    for (size_t i = stairs->points; i--;) {
        double seconds = peak->latency.items[i].seconds;
        stairs->seconds[i] = least = seconds < least ? seconds : least;
    }
}

/* The largest working set in which at least half of the loads still hit. */
static size_t last_point_that_fits(const struct staircase *stairs, size_t step)
{
    double half_missing = (step_height(stairs, step) + step_height(stairs, step + 1)) / 2;
    size_t point = stairs->starts[step];
    while (point + 1 < stairs->points && stairs->seconds[point + 1] < half_missing)
        point++;
    return point;
}

void find_caches(struct peak *peak, const uint64_t *stated_bytes, size_t stated_levels)
{
    struct staircase stairs = {.steps = (stated_levels ? stated_levels : USUAL_LEVELS) + 1};
    smooth(&stairs, peak);
    if (stairs.points < stairs.steps)
        return;
    for (fit(&stairs); !steps_are_distinct(&stairs); fit(&stairs))
        stairs.steps--;

    /* With a step missing, which stated cache is which is unknown. */
    bool matched = stairs.steps == stated_levels + 1;
    for (size_t step = 0; step + 1 < stairs.steps; step++) {
        uint64_t bytes = peak->latency.items[last_point_that_fits(&stairs, step)].bytes;
        uint64_t stated = matched ? stated_bytes[step] : 0;
        array_push(&peak->caches, (struct peak_cache){stated && stated < bytes ? stated : bytes,
                                                      stated, step_height(&stairs, step)});
    }
    peak->memory_seconds = step_height(&stairs, stairs.steps - 1);
}
