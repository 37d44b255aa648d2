#include "wire/region_record.h"

#include <stdbool.h>
#include <string.h>
#include <sys/param.h>

struct encoder {
    const struct segment *segment;
    size_t counters, cell_counters, cells;
    record_sink *sink;
    void *context;
};

static void put_number(const struct encoder *encoder, uint64_t value)
{
    uint8_t bytes[10];
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        bytes[size++] = (uint8_t)(value | 0x80);
    bytes[size++] = (uint8_t)value;
    encoder->sink(encoder->context, bytes, size);
}

static void put_text(const struct encoder *encoder, const char *text, size_t room)
{
    size_t length = strnlen(text, room);
    put_number(encoder, length + 1);
    encoder->sink(encoder->context, text, length);
}

/* The region's first cell from `*next` on, or NULL. */
static const struct cell *next_cell(const struct encoder *encoder, size_t region, size_t *next)
{
    while (*next < encoder->cells) {
        const struct cell *cell =
            (const void *)(encoder->segment->cells + (*next)++ * cell_size(encoder->cell_counters));
        if (shared_load(&cell->region) == region + 1)
            return cell;
    }
    return NULL;
}

static struct moments load_moments(const struct moments *shared)
{
    struct moments moments = {.passes = shared_load(&shared->passes)};
    moments.sum = shared_load(&shared->sum);
    moments.min = shared_load(&shared->min);
    moments.max = shared_load(&shared->max);
    __atomic_load(&shared->squares, &moments.squares, __ATOMIC_RELAXED);
    return moments;
}

static void add_cell(const struct cell *cell, size_t counter, struct moments *kinds,
                     uint64_t *buckets)
{
    bool zeros_left_out = counter >= COUNTER_SWITCHES && counter < COUNTER_FIRST_EVENT;
    struct moments stored = {0};
    for (size_t kind = 0; kind < PASS_KINDS; kind++) {
        uint64_t passes = shared_load(&cell->passes[kind]);
        if (!passes)
            continue;
        struct moments moments = load_moments(&cell->moments[kind][counter]);
        moments_add(&stored, &moments);
        if (zeros_left_out && passes > moments.passes) {
            buckets[0] += passes - moments.passes;
            moments.passes = passes;
            moments.min = 0;
        }
        moments_add(&kinds[kind], &moments);
    }
    /* Reading a page that was never written would make the process hold it. */
    for (unsigned i = bucket_of(stored.min); stored.passes && i <= bucket_of(stored.max); i++)
        buckets[i] += shared_load(&cell->buckets[counter][i]);
}

static void put_distribution(const struct encoder *encoder, size_t region, size_t counter,
                             size_t first_cell)
{
    struct moments kinds[PASS_KINDS] = {0};
    uint64_t buckets[REGION_BUCKETS] = {0};
    const struct cell *cell;
    for (size_t next = first_cell; (cell = next_cell(encoder, region, &next));)
        add_cell(cell, counter, kinds, buckets);
    for (const struct moments *kind = kinds; kind < kinds + PASS_KINDS; kind++) {
        uint64_t squares;
        memcpy(&squares, &kind->squares, sizeof squares);
        const uint64_t words[] = {kind->passes, kind->sum, kind->min, kind->max, squares};
        for (size_t i = 0; i < (kind->passes ? sizeof words / sizeof *words : 1); i++)
            put_number(encoder, words[i]);
    }
    size_t used = 0;
    for (size_t i = 0; i < REGION_BUCKETS; i++)
        used += buckets[i] != 0;
    put_number(encoder, used);
    for (size_t i = 0, previous = 0; i < REGION_BUCKETS; i++) {
        if (buckets[i]) {
            put_number(encoder, i - previous);
            put_number(encoder, buckets[i]);
            previous = i;
        }
    }
}

static void put_counter(const struct encoder *encoder, size_t region, size_t counter,
                        size_t first_cell)
{
    const struct segment_counter *about = &encoder->segment->counters[counter];
    put_text(encoder, about->name, sizeof about->name);
    if (about->missing[0] || counter >= encoder->cell_counters) {
        put_text(encoder, about->missing, sizeof about->missing);
        return;
    }
    put_number(encoder, 0);
    put_number(encoder, about->source);
    put_distribution(encoder, region, counter, first_cell);
}

static void put_region(struct encoder encoder, size_t region)
{
    put_text(&encoder, encoder.segment->names[region], SEGMENT_NAME_SIZE);
    uint64_t passes[PASS_KINDS] = {0}, disturbed[PASS_KINDS] = {0};
    size_t first = SIZE_MAX, end = 0;
    const struct cell *cell;
    for (size_t next = 0; (cell = next_cell(&encoder, region, &next)); end = next) {
        first = MIN(first, next - 1);
        for (size_t kind = 0; kind < PASS_KINDS; kind++) {
            passes[kind] += shared_load(&cell->passes[kind]);
            disturbed[kind] += shared_load(&cell->disturbed[kind]);
        }
    }
    encoder.cells = end;
    for (size_t kind = 0; kind < PASS_KINDS; kind++) {
        put_number(&encoder, passes[kind]);
        put_number(&encoder, disturbed[kind]);
    }
    put_number(&encoder, encoder.counters);
    for (size_t counter = 0; counter < encoder.counters; counter++)
        put_counter(&encoder, region, counter, first);
}

static void put_regions(const struct encoder *encoder)
{
    bool named[SEGMENT_REGIONS];
    size_t count = 0;
    for (size_t i = 0; i < SEGMENT_REGIONS; i++)
        count += named[i] = shared_load(&encoder->segment->named[i]) != 0;
    put_number(encoder, count);
    for (size_t i = 0; i < SEGMENT_REGIONS; i++)
        if (named[i])
            put_region(*encoder, i);
}

static void put_command(const struct encoder *encoder)
{
    char command[sizeof encoder->segment->command + 2] = {0};
    memcpy(command, encoder->segment->command, sizeof encoder->segment->command);
    size_t count = 0;
    for (const char *word = command; *word; word += strlen(word) + 1)
        count++;
    put_number(encoder, count);
    for (const char *word = command; *word; word += strlen(word) + 1)
        put_text(encoder, word, strlen(word));
}

void region_record_encode(const struct segment *segment, size_t size, record_sink *sink,
                          void *context)
{
    size_t counters = shared_load(&segment->counter_count);
    size_t cell_counters = shared_load(&segment->cell_counters);
    size_t claimed = shared_load(&segment->cells_claimed);
    size_t room = (size - sizeof *segment) / cell_size(cell_counters);
    const struct encoder encoder = {
        segment, MIN(counters, REGION_COUNTERS), cell_counters, MIN(claimed, room), sink, context};
    put_command(&encoder);
    put_text(&encoder, segment->disturbances_by, sizeof segment->disturbances_by);
    put_text(&encoder, segment->events_by, sizeof segment->events_by);
    put_number(&encoder, REGION_PROBLEMS);
    for (size_t i = 0; i < REGION_PROBLEMS; i++)
        put_number(&encoder, shared_load(&segment->problems[i]));
    put_regions(&encoder);
}
