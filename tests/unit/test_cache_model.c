/* The cache model against a plain one, which keeps a time of last use for every line. */
#include <stdlib.h>

#include "base/array.h"
#include "memory/cache_model.h"
#include "unit/unit.h"

#define MOST_LINES 16384U

struct plain_line {
    uint64_t used; /* 0 if it is absent */
    bool dirty;
};

struct both {
    struct cache_model model;
    struct cache_counts counts;
    struct plain_line lines[CACHE_LEVELS][MOST_LINES];
    ARRAY(uint64_t) members[CACHE_LEVELS][MOST_LINES / CACHE_WAYS]; /* of each set */
    uint64_t now, written_back;
};

static struct both *both_new(const uint64_t lines[CACHE_LEVELS])
{
    struct both *both = calloc(1, sizeof *both);

    for (unsigned level = 0; level < CACHE_LEVELS; level++) {
        struct cache_level *cache = &both->model.levels[level];

        cache_level_init(cache, lines[level], calloc(1, cache_level_memory(lines[level])));
        for (uint64_t line = 0; line < MOST_LINES; line++) {
            uint32_t set = cache_level_set(cache, line);

            assert_in_range(set, 0, cache->sets - 1);
            array_push(&both->members[level][set], line);
        }
    }
    return both;
}

static void both_free(struct both *both)
{
    for (unsigned level = 0; level < CACHE_LEVELS; level++) {
        free(both->model.levels[level].entries);
        for (size_t set = 0; set < LENGTH(both->members[level]); set++)
            array_free(&both->members[level][set]);
    }
    free(both);
}

static void plain_remove(struct both *both, unsigned level, struct plain_line *line)
{
    both->written_back += level == CACHE_LEVELS - 1 && line->dirty;
    *line = (struct plain_line){0};
}

static void plain_make_room(struct both *both, unsigned level, uint64_t line)
{
    struct plain_line *oldest = NULL;
    unsigned present = 0;

    array_each (member, &both->members[level][cache_level_set(&both->model.levels[level], line)]) {
        struct plain_line *other = &both->lines[level][*member];

        present += other->used != 0;
        if (other->used && (!oldest || other->used < oldest->used))
            oldest = other;
    }
    if (oldest && present == CACHE_WAYS)
        plain_remove(both, level, oldest);
}

/* Returns how many levels missed. A store goes on until it meets a level that has it as dirty. */
static unsigned plain_access(struct both *both, uint64_t line, bool store)
{
    unsigned missed = 0;
    bool found = false;

    both->now++;
    for (unsigned level = 0; level < CACHE_LEVELS; level++) {
        struct plain_line *entry = &both->lines[level][line];
        bool was_dirty = entry->dirty;

        if (entry->used)
            found = true;
        else
            plain_make_room(both, level, line);
        missed += !found;
        *entry = (struct plain_line){both->now, was_dirty || store};
        if (found && (!store || was_dirty))
            break;
    }
    return missed;
}

static void run_trace(struct both *both, uint64_t seed)
{
    uint64_t line = 0, span = 1;

    for (int i = 0; i < 40000; i++) {
        uint64_t random = next_random(&seed);
        bool store = random % 3 == 0;

        if (i % 1000 == 0)
            span = MOST_LINES >> (next_random(&seed) % 10);
        line = (random >> 8 & 1 ? line + 1 : random >> 16) % span;
        struct cache_outcome outcome =
            cache_model_access(&both->model, line * CACHE_LINE_BYTES + (random >> 58),
                               store ? ACCESS_STORE : ACCESS_LOAD);
        assert_int_equal(outcome.levels_missed, plain_access(both, line, store));
        cache_counts_note(&both->counts, outcome);
    }
}

TEST(seeded_traces_miss_and_write_back_as_in_a_plain_model)
{
    static const uint64_t shapes[][CACHE_LEVELS] = {
        {64, 512, 4096}, {512, 1280, 3000}, {24, 200, 200}, {768, 2048, 9000}};

    for (uint64_t seed = 1; seed <= 2 * LENGTH(shapes); seed++) {
        struct both *both = both_new(shapes[seed % LENGTH(shapes)]);

        run_trace(both, seed * 7919);
        for (uint64_t line = 0; line < MOST_LINES; line++)
            plain_remove(both, CACHE_LEVELS - 1, &both->lines[CACHE_LEVELS - 1][line]);
        assert_true(both->written_back > 1000);
        assert_int_equal(both->counts.written, both->written_back);
        both_free(both);
    }
}

static struct cache_counts sweep(struct both *both, uint64_t lines, uint64_t step,
                                 enum cache_access access)
{
    struct cache_counts counts = {0};

    for (uint64_t offset = 0; offset < lines * CACHE_LINE_BYTES; offset += step)
        cache_counts_note(&counts, cache_model_access(&both->model, (1UL << 40) + offset, access));
    return counts;
}

static const uint64_t usual[CACHE_LEVELS] = {512, 2048, 12000};

TEST(what_fits_is_read_and_written_once)
{
    struct both *both = both_new(usual);
    struct cache_counts first = sweep(both, 8000, 8, ACCESS_STORE);
    struct cache_counts second = sweep(both, 8000, 8, ACCESS_STORE);

    assert_int_equal(first.missed[2], 8000);
    assert_int_equal(first.written, 8000);
    assert_int_equal(first.tlb_misses, 8000 / 64);
    assert_in_range(first.in_order[2], 8000 - 8000 / 64, 7999);
    assert_int_equal(second.missed[1], 8000);
    assert_int_equal(second.missed[2] + second.written + second.tlb_misses, 0);
    both_free(both);
}

TEST(whole_line_stores_read_nothing)
{
    struct both *both = both_new(usual);
    struct cache_counts overwritten = sweep(both, 100, 64, ACCESS_OVERWRITE);

    assert_int_equal(overwritten.missed[2], 0);
    assert_int_equal(overwritten.written, 100);
    assert_int_equal(sweep(both, 100, 64, ACCESS_LOAD).missed[0], 0);

    struct cache_counts bypassed = sweep(both, 100, 16, ACCESS_BYPASS);
    assert_int_equal(bypassed.missed[0], 0);
    assert_int_equal(bypassed.written, 100);
    assert_int_equal(sweep(both, 100, 64, ACCESS_PREFETCH).missed[2], 100);
    assert_int_equal(sweep(both, 100, 64, ACCESS_LOAD).missed[0], 0);
    both_free(both);
}

TEST(a_page_apart_is_not_in_order_and_overflows_the_tlb)
{
    struct both *both = both_new(usual);
    uint64_t pages = 2 * CACHE_TLB_SETS * CACHE_WAYS;

    sweep(both, pages * 64, CACHE_PAGE_BYTES, ACCESS_LOAD);
    struct cache_counts again = sweep(both, pages * 64, CACHE_PAGE_BYTES, ACCESS_LOAD);
    assert_int_equal(again.tlb_misses, pages);
    assert_int_equal(again.in_order[0], 0);
    both_free(both);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(seeded_traces_miss_and_write_back_as_in_a_plain_model),
        cmocka_unit_test(what_fits_is_read_and_written_once),
        cmocka_unit_test(whole_line_stores_read_nothing),
        cmocka_unit_test(a_page_apart_is_not_in_order_and_overflows_the_tlb),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
