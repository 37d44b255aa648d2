/* What the views of a memory profile share. */
#include <string.h>

#include "base/sort.h"
#include "render/memory.h"
#include "render/units.h"

rank_array memory_ranks(const struct profile *profile, size_t top)
{
    rank_array ranks = {0};
    for (uint32_t i = 0; i < profile->memory.functions.count; i++) {
        const struct memory_cost *cost = &profile->memory.functions.items[i];
        if (cost->stalled_seconds > 0 || cost->read_bytes || cost->write_bytes)
            array_push(&ranks, (struct rank){memory_cost_key(cost), i});
    }
    array_sort(&ranks, key);
    if (top && top < ranks.count)
        ranks.count = top;
    return ranks;
}

const char *memory_line_name(struct arena *arena, const struct memory_line *line)
{
    return arena_printf(arena, "%s:%u", basename(line->file), line->line);
}

const char *stall_range_text(struct arena *arena, const struct figure *stall)
{
    if (stall->missing || stall->range == RANGE_NONE)
        return "";
    return arena_printf(arena, "%.0f to %.0f", 100 * stall->low, 100 * stall->high);
}

static const char *where_stalled(struct arena *arena, const struct profile *profile)
{
    const struct memory_use *use = &profile->memory;
    const struct memory_cost *most = NULL;
    double all = 0;
    array_each (cost, &use->functions) {
        all += cost->stalled_seconds;
        if (cost->stalled_seconds > (most ? most->stalled_seconds : 0))
            most = cost;
    }
    if (!most)
        return "";
    size_t function = (size_t)(most - use->functions.items);
    const char *at = "";
    array_each (line, &use->lines)
        if (line->function == function && !*at)
            at = arena_printf(arena, " at %s", memory_line_name(arena, line));
    double share = most->stalled_seconds / all;
    char *name = text_abridged(profile->functions.items[function].name);
    const char *where = arena_printf(
        arena, ", %s in %s%s",
        share > 0.5 ? "mostly" : arena_printf(arena, "%s of that", share_text(share).text), name,
        at);
    free(name);
    return where;
}

static const char *stall_sentence(struct arena *arena, const struct profile *profile)
{
    const struct figure *stall = profile_total(profile, "memory_stall");
    if (!stall || stall->missing)
        return arena_printf(arena, "No figure for time stalled on memory: %s.",
                            stall ? stall->missing : "it was not measured");
    return arena_printf(arena, "Stalled on memory %s of the time (%s%s)%s.",
                        share_text(stall->value).text, stall_range_text(arena, stall),
                        stall->range == RANGE_DEFINITION ? ", narrow to wide" : "",
                        stall->value >= 0.005 ? where_stalled(arena, profile) : "");
}

static const char *against_peak(struct arena *arena, const struct profile *profile)
{
    const struct memory_use *use = &profile->memory;
    const struct figure *share = profile_total(profile, "memory_peak_share");
    if (!share || share->missing)
        return "";
    const char *peak = use->peak_threads == 0
                           ? arena_printf(arena, "the given %s", rate_text(use->peak).text)
                       : use->peak_threads == 1
                           ? "what one thread can get here"
                           : arena_printf(arena, "what %u threads can get here", use->peak_threads);
    bool is_over = profile_total(profile, "memory_bandwidth")->value > use->peak;
    return arena_printf(arena, ", %s%s of %s", is_over ? "over " : "",
                        portion_text(share->value).text, peak);
}

static const char *verdict_clause(const struct profile *profile)
{
    const struct figure *share = profile_total(profile, "memory_peak_share");
    switch (profile->memory.verdict) {
    case VERDICT_NEITHER:
        return ": bound by neither latency nor bandwidth";
    case VERDICT_LATENCY:
        return ": bound by latency, not bandwidth";
    case VERDICT_BANDWIDTH:
        return share && share->value < 0.5
                   ? ", but stalls in streams: bound by bandwidth, not latency"
                   : ": bound by bandwidth, not latency";
    default:
        return "";
    }
}

const char *memory_answer(struct arena *arena, const struct profile *profile)
{
    static const char *const movers[] = {[TRAFFIC_PROGRAM] = "Moves",
                                         [TRAFFIC_SOCKET] = "The whole socket moves",
                                         [TRAFFIC_AT_LEAST] = "Moves at least"};
    const char *stall = stall_sentence(arena, profile);
    const struct figure *bandwidth = profile_total(profile, "memory_bandwidth");
    if (!bandwidth || bandwidth->missing)
        return arena_printf(arena, "%s Its traffic is not known.", stall);
    return arena_printf(arena, "%s %s %s%s%s.", stall, movers[profile->memory.scope],
                        rate_text(bandwidth->value).text, against_peak(arena, profile),
                        verdict_clause(profile));
}

const char *memory_method(const struct profile *profile)
{
    if (!profile->memory.modelled && profile->partial)
        return "The measurement was cut short.";
    return profile->memory.modelled
               ? "The command ran twice: natively for time, then through a cache model."
               : "The command ran once, natively.";
}
