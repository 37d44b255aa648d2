#include <sys/param.h>

#include "explain/memory.h"
#include "explain/stall.h"

struct memory_machine memory_machine_of(const struct peak *peak)
{
    struct memory_machine machine = {.memory_seconds = peak->memory_seconds};
    array_each (row, &peak->bandwidth)
        if (row->threads == 1)
            machine.thread_bytes_per_second = MAX(machine.thread_bytes_per_second, row->best);
    /* The model's last level is the machine's, however many come before it. */
    size_t found = peak->caches.count;
    for (size_t level = 0; level < CACHE_LEVELS && found; level++) {
        size_t index = level == CACHE_LEVELS - 1 ? found - 1 : MIN(level, found - 1);
        machine.cache_bytes[level] = peak->caches.items[index].bytes;
        machine.cache_seconds[level] = peak->caches.items[index].seconds;
    }
    return machine;
}

static struct figure fraction_of(const struct stall_cost *cost,
                                 const struct memory_evidence *evidence)
{
    if (evidence->timeline.is_refused)
        return figure_missing("samples need perf_event_open or ptrace, and both are refused; allow "
                              "one (docker run --cap-add SYS_PTRACE)");
    return stall_fraction(cost);
}

static struct memory_cost cost_of(const struct stall_cost *cost,
                                  const struct memory_evidence *evidence)
{
    return (struct memory_cost){fraction_of(cost, evidence), cost->stalled, cost->read_bytes,
                                cost->write_bytes};
}

static struct figure bandwidth_of(const struct stall_cost *cost, double seconds)
{
    if (!(seconds > 0))
        return figure_missing("the run was too short to time; run it for longer");
    return figure_real((double)(cost->read_bytes + cost->write_bytes) / seconds, SOURCE_MODEL);
}

double memory_from_model(struct profile *profile, const struct memory_evidence *evidence)
{
    struct stall_estimate estimate = {0};
    stall_estimate(profile, evidence, &estimate);
    const struct stall_cost *total = &estimate.total;
    profile_set_total(profile, "memory_stall", fraction_of(total, evidence));
    profile_set_total(profile, "memory_read_bytes", figure_count(total->read_bytes, SOURCE_MODEL));
    profile_set_total(profile, "memory_write_bytes",
                      figure_count(total->write_bytes, SOURCE_MODEL));
    profile_set_total(profile, "memory_bandwidth", bandwidth_of(total, evidence->seconds));
    profile_set_total(profile, "footprint_bytes",
                      figure_count(evidence->footprint_bytes, SOURCE_MODEL));

    struct memory_use *use = &profile->memory;
    use->modelled = true;
    array_each (function, &estimate.functions)
        array_push(&use->functions, cost_of(function, evidence));
    array_each (line, &estimate.lines)
        if (line->file)
            array_push(&use->lines, (struct memory_line){line->function, line->line, line->file,
                                                         cost_of(&line->cost, evidence)});
    array_each (span, &estimate.intervals)
        array_push(&use->intervals,
                   (struct memory_interval){span->start, span->end, stall_fraction(&span->cost),
                                            bandwidth_of(&span->cost, span->end - span->start)});
    double streaming = total->stalled > 0 ? total->streaming / total->stalled : 0;
    stall_estimate_free(&estimate);
    return streaming;
}
