/* The sentences that every view of a diff uses. */
#include <math.h>
#include <string.h>

#include "render/diff.h"
#include "render/memory_diff.h"
#include "render/sample_diff.h"
#include "render/stat.h"

enum {
    LONGEST_NAME = 100,
    MOST_NAMED = 2, /* callers, or inlined functions */
};

static struct number_text with_sign(bool negative, bool zero, struct number_text size)
{
    struct number_text result;
    snprintf(result.text, sizeof result.text, "%s%.38s",
             zero       ? ""
             : negative ? "-"
                        : "+",
             size.text);
    return result;
}

struct number_text signed_grouped(int64_t change)
{
    return with_sign(change < 0, !change,
                     grouped(change < 0 ? -(uint64_t)change : (uint64_t)change));
}

struct number_text signed_percentage(double change, double of)
{
    struct number_text size = {""};
    if (of == 0)
        return size;
    double percent = fabs(100 * change / of);
    if (percent >= 99.5 && percent < 1e15)
        snprintf(size.text, sizeof size.text, "%.30s%%", grouped((uint64_t)(percent + 0.5)).text);
    else if (percent > 0 && percent < 0.001)
        snprintf(size.text, sizeof size.text, "%.3f%%", percent);
    else
        snprintf(size.text, sizeof size.text, percent < 1 ? "%.2g%%" : "%.3g%%", percent);
    return with_sign(change < 0, change == 0, size);
}

struct number_text total_change(const struct diff_total *total)
{
    const struct figure *const *figures = total->figures;
    if (figures[OLD]->is_count && figures[NEW]->is_count)
        return signed_grouped((int64_t)(figures[NEW]->count - figures[OLD]->count));
    return with_sign(total->change < 0, total->change == 0, real_text(fabs(total->change)));
}

struct number_text total_value(const struct diff_total *total, enum side side)
{
    const struct figure *figure = total->figures[side];
    if (!figure || figure->missing)
        return (struct number_text){"missing"};
    return figure->is_count ? grouped(figure->count) : real_text(figure->value);
}

const char *total_remark(struct arena *arena, const struct diff_total *total)
{
    if (total->incomparable)
        return arena_printf(arena, "not compared: %s", total->incomparable);
    return arena_printf(arena, "%s%s", figure_source_name(total->figures[OLD]->source),
                        total->within_noise ? ", within the noise" : "");
}

static const char *short_name(struct arena *arena, const char *name)
{
    size_t length = LONGEST_NAME - strlen("...");
    if (strlen(name) <= LONGEST_NAME)
        return name;
    while (length && (name[length] & 0xc0) == 0x80)
        length--;
    return arena_printf(arena, "%.*s...", (int)length, name);
}

/* "+3,000 (+100%)" */
static const char *change_words(struct arena *arena, struct number_text change, double size,
                                double of)
{
    if (of == 0 || size == 0)
        return arena_strdup(arena, change.text);
    return arena_printf(arena, "%s (%s)", change.text, signed_percentage(size, of).text);
}

static const char *total_words(struct arena *arena, const struct diff_total *total)
{
    return arena_printf(
        arena, "%s, from %s to %s%s",
        change_words(arena, total_change(total), total->change, total->figures[OLD]->value),
        total_value(total, OLD).text, total_value(total, NEW).text,
        total->within_noise ? ", which is within the noise" : "");
}

const char *diff_headline(struct arena *arena, const struct diff *diff)
{
    if (diff->regions.count &&
        (is_of_regions(diff->profiles[OLD]) || is_of_regions(diff->profiles[NEW])))
        return region_diff_headline(arena, diff);
    if (diff->sampled.count)
        return sample_diff_headline(arena, diff);
    const char *of_memory = memory_diff_headline(arena, diff);
    if (of_memory)
        return of_memory;
    const char *of_stat = stat_diff_headline(arena, diff);
    if (of_stat)
        return of_stat;
    const struct diff_total *total = diff_total(diff, "instructions");
    for (size_t i = 0; (!total || total->incomparable) && i < diff->totals.count; i++)
        total = &diff->totals.items[i];
    if (!total || total->incomparable)
        return "The profiles have no total in common.";
    if (total->change != 0)
        return arena_printf(arena, "Total %s: %s.", total->name, total_words(arena, total));
    return arena_printf(arena, "No change in total %s: %s in both profiles.", total->name,
                        total_value(total, NEW).text);
}

static const char *counted(struct arena *arena, uint64_t count, const char *noun)
{
    return arena_printf(arena, "%s %s%s", grouped(count).text, noun, count == 1 ? "" : "s");
}

static double quotient(uint64_t amount, uint64_t divisor)
{
    return (double)amount / (double)(divisor ? divisor : 1);
}

/* "1,000 times a call, up from 500", with as many decimals as it takes to tell the two apart. */
static const char *rate_words(struct arena *arena, const struct diff_function *function,
                              const uint64_t *amounts, const char *unit)
{
    const struct diff_cost *costs = function->costs;
    bool each = costs[OLD].calls && costs[NEW].calls;
    struct number_text texts[SIDES];
    double rates[SIDES];
    for (enum side side = OLD; side < SIDES; side++) {
        texts[side] = ratio(amounts[side], each ? costs[side].calls : 1);
        rates[side] = quotient(amounts[side], each ? costs[side].calls : 1);
    }
    for (int decimals = 2;
         decimals <= 6 && rates[OLD] != rates[NEW] && strcmp(texts[OLD].text, texts[NEW].text) == 0;
         decimals++)
        for (enum side side = OLD; side < SIDES; side++)
            snprintf(texts[side].text, sizeof texts[side].text, "%.*f", decimals, rates[side]);
    const char *now = arena_printf(arena, "%s %s%s%s", texts[NEW].text, unit,
                                   rates[NEW] == 1 ? "" : "s", each ? " a call" : "");
    if (rates[OLD] == rates[NEW])
        return arena_printf(arena, "%s, as before", now);
    return arena_printf(arena, "%s, %s from %s", now, rates[NEW] > rates[OLD] ? "up" : "down",
                        texts[OLD].text);
}

static const char *work_words(struct arena *arena, const struct diff_function *function)
{
    uint64_t amounts[] = {function->costs[OLD].instructions, function->costs[NEW].instructions};
    return rate_words(arena, function, amounts, "instruction");
}

static const char *calls_words(struct arena *arena, const struct diff_function *function)
{
    uint64_t old = function->costs[OLD].calls;
    uint64_t new = function->costs[NEW].calls;
    if (function->costs[NEW].function->flags & FUNCTION_CALLS_UNKNOWN)
        return "calls unknown";
    if (old == new)
        return arena_printf(arena, "same %s", counted(arena, new, "call"));
    return arena_printf(arena, "%s, %s from %s", counted(arena, new, "call"),
                        new > old ? "up" : "down", grouped(old).text);
}

static const char *and_others(struct arena *arena, const char *text, size_t count, const char *noun)
{
    if (count <= MOST_NAMED)
        return text;
    return arena_printf(arena, "%s and %s", text, counted(arena, count - MOST_NAMED, noun));
}

/* ": +500 from parse, -2 through pointers" */
static const char *callers_words(struct arena *arena, const struct diff_function *function)
{
    const char *text = "";
    for (size_t i = 0; i < function->callers.count && i < MOST_NAMED; i++) {
        const struct diff_caller *caller = &function->callers.items[i];
        text = arena_printf(arena, "%s%s%s %s%s", text, i ? ", " : ": ",
                            signed_grouped((int64_t)(caller->calls[NEW] - caller->calls[OLD])).text,
                            caller->name ? "from " : "through pointers",
                            caller->name ? short_name(arena, caller->name) : "");
    }
    return and_others(arena, text, function->callers.count, "other caller");
}

static const char *place_location(struct arena *arena, const struct diff_function *function)
{
    const struct diff_place *place = &function->place;
    if (place->file && place->own_file)
        return arena_printf(arena, "%s:%u (inlined near %s:%u)", basename(place->file), place->line,
                            basename(place->own_file), place->own_line);
    if (place->file)
        return arena_printf(arena, "%s:%u", basename(place->file), place->line);
    return arena_printf(arena, "%s+0x%llx", function->module, (unsigned long long)place->address);
}

static const char *place_words(struct arena *arena, const struct diff_function *function)
{
    const struct diff_place *place = &function->place;
    const char *where = place_location(arena, function);
    switch (place->kind) {
    case PLACE_LOOP:
    case PLACE_STRETCH:
        return arena_printf(arena, "the %s at %s runs %s",
                            place->kind == PLACE_LOOP ? "loop" : "code", where,
                            rate_words(arena, function, place->passes, "time"));
    case PLACE_BRANCH:
        return arena_printf(arena, "the branch at %s jumps %s times in %s, against %s in %s before",
                            where, grouped(place->taken[NEW]).text,
                            grouped(place->passes[NEW]).text, grouped(place->taken[OLD]).text,
                            grouped(place->passes[OLD]).text);
    case PLACE_REPEAT:
        return arena_printf(arena, "the rep instruction at %s repeats %s", where,
                            rate_words(arena, function, place->passes, "time"));
    case PLACE_PADDING:
        return arena_printf(arena, "its alignment padding runs %s",
                            rate_words(arena, function, place->passes, "nop"));
    default:
        return work_words(arena, function);
    }
}

/* " f and g are now inlined into it." */
static const char *moves_words(struct arena *arena, const struct diff_function *function,
                               enum side apart)
{
    const char *names[MOST_NAMED] = {0};
    size_t count = 0;
    array_each (move, &function->moves)
        if (move->apart == apart && count++ < MOST_NAMED)
            names[count - 1] = short_name(arena, move->callee);
    if (!count)
        return "";
    const char *list = count == 1 ? names[0]
                                  : arena_printf(arena, "%s%s%s", names[0],
                                                 count > MOST_NAMED ? ", " : " and ", names[1]);
    return arena_printf(arena, " The cost includes %s, %s inlined into it.",
                        and_others(arena, list, count, "other function"),
                        apart == OLD ? "now" : "no longer");
}

static const char *cause_words(struct arena *arena, const struct diff_function *function)
{
    static const char *const verdicts[] = {[CODE_UNKNOWN] = "Code not comparable",
                                           [CODE_SAME] = "Same code",
                                           [CODE_DIFFERENT] = "Different code"};
    if (function->cause == CAUSE_ADDED || function->cause == CAUSE_REMOVED)
        return arena_printf(arena, "It ran only in the %s profile%s%s.",
                            function->cause == CAUSE_ADDED ? "new" : "old",
                            function->callers.count ? "; calls" : "",
                            callers_words(arena, function));
    const char *start =
        arena_printf(arena, "%s, %s", verdicts[function->code], calls_words(arena, function));
    if (function->cause == CAUSE_CALLS)
        return arena_printf(arena, "%s%s.", start, callers_words(arena, function));
    if (function->cause == CAUSE_NONE)
        return arena_printf(arena, "%s.", start);
    if (function->callers.count)
        start =
            arena_printf(arena, "%s (%s)", start, callers_words(arena, function) + strlen(": "));
    return arena_printf(arena, "%s; %s.", start, place_words(arena, function));
}

const char *diff_reason(struct arena *arena, const struct diff_function *function)
{
    uint64_t old = function->costs[OLD].rep_iterations;
    uint64_t new = function->costs[NEW].rep_iterations;
    const char *repeats = old == new || function->place.kind == PLACE_REPEAT
                              ? ""
                              : arena_printf(arena, " Its rep iterations went from %s to %s.",
                                             grouped(old).text, grouped(new).text);
    return arena_printf(arena, "%s%s%s%s", cause_words(arena, function),
                        moves_words(arena, function, OLD), moves_words(arena, function, NEW),
                        repeats);
}

const char *diff_sentence(struct arena *arena, const struct diff_function *function)
{
    const char *change = function->change ? change_words(arena, signed_grouped(function->change),
                                                         (double)function->change,
                                                         (double)function->costs[OLD].instructions)
                                          : "no net change in instructions";
    return arena_printf(arena, "%s: %s. %s", short_name(arena, function->label), change,
                        diff_reason(arena, function));
}

size_t diff_sentence_count(const struct diff *diff, size_t top)
{
    enum {
        MOST = 5,
        WORTH_A_SENTENCE = 100
    };
    const struct diff_function *const *changed = diff->changed.items;
    size_t count = 0;
    while (count < diff->changed.count && count < MOST && (!top || count < top) &&
           changed[count]->weight >= changed[0]->weight / WORTH_A_SENTENCE)
        count++;
    return count;
}

int64_t diff_change_after(const struct diff *diff, size_t listed)
{
    uint64_t sum = 0;
    for (size_t i = listed; i < diff->changed.count; i++)
        sum += (uint64_t)diff->changed.items[i]->change;
    return (int64_t)sum;
}

const char *gate_sentence(struct arena *arena, const struct gate_check *check)
{
    return arena_printf(arena, "Gate %s: %s changed by %s; the limit is %s.",
                        check->exceeded ? "exceeded" : "passed",
                        short_name(arena, check->subject.name), total_words(arena, &check->subject),
                        check->limit.amount_text);
}
