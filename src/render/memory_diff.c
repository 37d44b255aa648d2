#include "render/memory_diff.h"

#include <math.h>
#include <string.h>

#include "render/memory.h"
#include "render/units.h"

enum {
    MOST_SENTENCES = 5
};

/* A change this much smaller than the largest is not worth a sentence. */
static const double notable_share = 0.05;

static const char *movement(struct arena *arena, double change, struct number_text old)
{
    return change == 0 ? "as before"
                       : arena_printf(arena, "%s from %s", change > 0 ? "up" : "down", old.text);
}

static const char *stall_words(struct arena *arena, const struct diff_total *stall)
{
    if (!stall || stall->incomparable)
        return "";
    return arena_printf(arena, "Stalled on memory %s of the time, %s%s. ",
                        share_text(stall->figures[NEW]->value).text,
                        movement(arena, stall->change, share_text(stall->figures[OLD]->value)),
                        stall->within_noise && stall->change != 0 ? ", but the ranges overlap"
                                                                  : "");
}

const char *memory_diff_headline(struct arena *arena, const struct diff *diff)
{
    const char *text = stall_words(arena, diff_total(diff, "memory_stall"));
    const struct diff_total *rate = diff_total(diff, "memory_bandwidth");
    if (rate && !rate->incomparable)
        text =
            arena_printf(arena, "%sMoves %s, %s. ", text, rate_text(rate->figures[NEW]->value).text,
                         movement(arena, rate->change, rate_text(rate->figures[OLD]->value)));
    enum memory_verdict old = diff->profiles[OLD]->memory.verdict;
    enum memory_verdict new = diff->profiles[NEW]->memory.verdict;
    if (*text && old != new &&old != VERDICT_UNKNOWN &&new != VERDICT_UNKNOWN)
        text = arena_printf(arena, "%sThe verdict went from %s to %s. ", text,
                            memory_verdict_name(old), memory_verdict_name(new));
    return *text ? arena_text(arena, text, strlen(text) - 1) : NULL;
}

static struct number_text stalled(const struct memory_cost *cost)
{
    return time_text(cost ? cost->stalled_seconds : 0);
}

static struct number_text moved(const struct memory_cost *cost)
{
    return size_text(cost ? (double)cost->read_bytes + (double)cost->write_bytes : 0);
}

static double size_of(const struct diff_stall *row, bool has_stalls)
{
    return fabs(has_stalls ? row->change : (double)row->traffic_change);
}

const char *memory_diff_sentence(struct arena *arena, const struct diff *diff, size_t index,
                                 size_t top)
{
    if (index >= diff->stalls.count || index >= MOST_SENTENCES || (top && index >= top))
        return NULL;
    const struct diff_stall *row = &diff->stalls.items[index];
    bool has_stalls = diff_has_stalls(diff);
    if (index &&
        size_of(row, has_stalls) <= notable_share * size_of(diff->stalls.items, has_stalls))
        return NULL;
    const char *stall = has_stalls ? arena_printf(arena, "stalled %s, %s", stalled(row->new).text,
                                                  movement(arena, row->change, stalled(row->old)))
                                   : "";
    bool looks_same = strcmp(moved(row->new).text, moved(row->old).text) == 0;
    const char *traffic =
        diff->profiles[NEW]->memory.modelled
            ? arena_printf(
                  arena, "%smoves %s, %s", has_stalls ? "; " : "", moved(row->new).text,
                  movement(arena, looks_same ? 0 : (double)row->traffic_change, moved(row->old)))
            : "";
    char *name = text_abridged(row->function->name);
    const char *sentence = arena_printf(arena, "%s: %s%s.", name, stall, traffic);
    free(name);
    return sentence;
}

static void write_side(struct json *json, const struct diff *diff, enum side side,
                       const struct memory_cost *cost)
{
    if (!cost)
        return;
    json_begin_object(json, diff_side_name(side));
    memory_cost_json(json, &diff->profiles[side]->memory, cost);
    json_end_object(json);
}

void memory_diff_json(struct json *json, const struct diff *diff, size_t top)
{
    if (!diff->profiles[OLD]->memory.measured || !diff->profiles[NEW]->memory.measured)
        return;
    json_begin_object(json, "memory");
    json_text(json, "old_verdict", memory_verdict_name(diff->profiles[OLD]->memory.verdict));
    json_text(json, "new_verdict", memory_verdict_name(diff->profiles[NEW]->memory.verdict));
    json_begin_array(json, "functions");
    for (size_t i = 0; i < diff->stalls.count && (!top || i < top); i++) {
        const struct diff_stall *row = &diff->stalls.items[i];
        json_begin_object(json, NULL);
        json_text(json, "id", row->function->id);
        json_text(json, "name", row->function->name);
        write_side(json, diff, OLD, row->old);
        write_side(json, diff, NEW, row->new);
        if (diff_has_stalls(diff))
            json_double(json, "stall_seconds_change", row->change);
        if (diff->profiles[NEW]->memory.modelled)
            json_signed(json, "traffic_bytes_change", row->traffic_change);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}
