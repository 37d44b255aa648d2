#include <sys/param.h>

#include "explain/memory.h"

/* Below this stall, memory is not what to work on. */
static const double notable_stall = 0.2;
/* Bounds further apart than this decide nothing. */
static const double widest_range = 0.8;
/* From this share of the peak, requests queue up, and hiding their latency gains little. */
static const double saturation = 0.6;
/* Beyond this, the peak's own noise does not explain traffic above it. */
static const double far_above = 1.3;

/* Faulting in an array takes up to about two thirds of a short run, and deserves no warning. */
static const double mostly = 0.85, notable_seconds = 0.05;

static double value_or(const struct profile *profile, const char *name, double otherwise)
{
    const struct figure *figure = profile_total(profile, name);
    return figure && !figure->missing ? figure->value : otherwise;
}

static uint32_t busy_threads(const struct profile *profile)
{
    uint32_t most =
        profile->peak.bandwidth.count ? array_last(&profile->peak.bandwidth)->threads : 1;
    double busy = value_or(profile, "cpu_seconds", 0) / value_or(profile, "seconds", 1) + 0.5;
    if (profile->memory.scope == TRAFFIC_SOCKET || busy >= most)
        return most;
    return busy >= 1 ? (uint32_t)busy : 1;
}

static void choose_peak(struct profile *profile, double given)
{
    struct memory_use *use = &profile->memory;
    double written = value_or(profile, "memory_write_bytes", 0);
    double moved = written + value_or(profile, "memory_read_bytes", 0);
    use->peak_threads = given > 0 ? 0 : busy_threads(profile);
    use->peak =
        given > 0 ? given
                  : peak_limit(&profile->peak, use->peak_threads, moved > 0 ? written / moved : 0);
}

static struct figure share_of_peak(struct profile *profile)
{
    const struct memory_use *use = &profile->memory;
    struct figure bandwidth = *profile_total(profile, "memory_bandwidth");
    if (bandwidth.missing)
        return bandwidth;
    if (!(use->peak > 0))
        return figure_missing("the peak is not known; run tare peak, or give it with --peak");
    double share = bandwidth.value / use->peak;
    if (share > far_above)
        profile_warn(profile, "the traffic is %.1f times the peak, which cannot be: %s", share,
                     !use->peak_threads ? "check the rate given with --peak"
                     : bandwidth.source == SOURCE_MODEL
                         ? "the caches held more than the model's, or the peak is too low; run "
                           "tare peak while the machine is idle"
                         : "run tare peak again while the machine is idle");
    return figure_real(MIN(share, 1), bandwidth.source);
}

static enum memory_verdict judge(const struct profile *profile, double streaming)
{
    double stall = value_or(profile, "memory_stall", -1);
    double share = value_or(profile, "memory_peak_share", -1);
    const struct figure *figure = profile_total(profile, "memory_stall");
    if (stall < 0 || (figure->range == RANGE_BOUNDS && figure->high - figure->low > widest_range))
        return VERDICT_UNKNOWN;
    if (stall < notable_stall)
        return VERDICT_NEITHER;
    if (share >= saturation || streaming > 0.5)
        return VERDICT_BANDWIDTH;
    /* Per-core events miss prefetches and write-backs, which are most of a stream's traffic. */
    return share < 0 || (profile->memory.scope == TRAFFIC_AT_LEAST && share >= saturation / 3)
               ? VERDICT_UNKNOWN
               : VERDICT_LATENCY;
}

static void warn_of_kernel_time(struct profile *profile)
{
    double system = value_or(profile, "system_seconds", 0);
    double share = system / value_or(profile, "cpu_seconds", 1);
    if (profile->memory.modelled && system >= notable_seconds && share >= mostly)
        profile_warn(profile,
                     "%.0f%% of the CPU time was in the kernel, whose stalls and traffic the model "
                     "does not see; for those, use a processor's own counters",
                     100 * share);
}

void memory_conclude(struct profile *profile, const struct memory_context *context)
{
    static const char *const promised[] = {"memory_stall", "memory_read_bytes",
                                           "memory_write_bytes", "memory_bandwidth"};
    for (size_t i = 0; i < LENGTH(promised); i++)
        if (!profile_total(profile, promised[i]))
            profile_set_total(profile, promised[i], figure_missing(context->why_absent));
    choose_peak(profile, context->given_peak);
    profile_set_total(profile, "memory_peak_share", share_of_peak(profile));
    profile->memory.verdict = judge(profile, context->streaming);
    profile->memory.measured = true;
    warn_of_kernel_time(profile);
}
