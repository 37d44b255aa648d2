#include "profile/peak.h"

static const struct {
    const char *name;
    unsigned reads, writes;
} kernels[] = {
    [PEAK_LOAD] = {"load", 1, 0},
    [PEAK_STORE] = {"store", 0, 1},
    [PEAK_COPY] = {"copy", 1, 1},
    [PEAK_TRIAD] = {"triad", 2, 1},
};

const char *peak_kernel_name(enum peak_kernel kernel)
{
    return kernels[kernel].name;
}

unsigned peak_elements_named(enum peak_kernel kernel)
{
    return kernels[kernel].reads + kernels[kernel].writes;
}

unsigned peak_elements_moved(enum peak_kernel kernel, bool non_temporal)
{
    return peak_elements_named(kernel) + (non_temporal ? 0 : kernels[kernel].writes);
}

double peak_useful_rate(const struct peak_bandwidth *row)
{
    return row->best * peak_elements_named(row->kernel) /
           peak_elements_moved(row->kernel, row->non_temporal);
}

static double write_share_of(const struct peak_bandwidth *row)
{
    return (double)kernels[row->kernel].writes /
           peak_elements_moved(row->kernel, row->non_temporal);
}

static double between(double x, double x0, double y0, double x1, double y1)
{
    return x1 > x0 ? y0 + (y1 - y0) * (x - x0) / (x1 - x0) : y0;
}

/* Reads and writes have limits of their own, so a reader is not held to a copy's rate. A program
 * could alternate between any two kernels: the limit is the best such blend with its mix. */
static double limit_of_team(const struct peak *peak, uint32_t threads, double write_share)
{
    double limit = 0;
    array_each (lighter, &peak->bandwidth) {
        array_each (heavier, &peak->bandwidth) {
            double low = write_share_of(lighter), high = write_share_of(heavier);
            if (lighter->threads != threads || heavier->threads != threads || low > write_share ||
                high < write_share)
                continue;
            double blend = between(write_share, low, lighter->best, high, heavier->best);
            limit = blend > limit ? blend : limit;
        }
    }
    return limit;
}

double peak_limit(const struct peak *peak, double threads, double write_share)
{
    uint32_t fewer = 0;
    double limit = 0;
    array_each (row, &peak->bandwidth) {
        if (row->threads == fewer)
            continue;
        /* More threads can do what fewer did, by leaving some idle. */
        double next = limit_of_team(peak, row->threads, write_share);
        next = next > limit ? next : limit;
        if (row->threads >= threads)
            return fewer ? between(threads, fewer, limit, row->threads, next) : next;
        fewer = row->threads;
        limit = next;
    }
    return limit;
}

void peak_free(struct peak *peak)
{
    array_free(&peak->bandwidth);
    array_free(&peak->latency);
    array_free(&peak->caches);
}
