#include "unit.h"

#include "base/array.h"
#include "base/map.h"
#include "base/nearest.h"
#include "base/sort.h"

struct item {
    uint64_t order, key;
};

TEST(sort_is_ordered_stable_and_loses_nothing)
{
    static const uint64_t masks[] = {0, 3, 0xffff, 0xff00000000, 0xffc00000, UINT64_MAX};
    uint64_t seed = 1;
    for (size_t round = 0; round < 60; round++) {
        ARRAY(struct item) items = {0};
        uint64_t balance = 0;
        for (uint64_t i = 0; i < round * round; i++) {
            array_push(&items, (struct item){i, next_random(&seed) & masks[round % LENGTH(masks)]});
            balance += hash_bytes(array_last(&items), sizeof(struct item), 0);
        }
        array_sort(&items, key);
        for (size_t i = 0; i < items.count; i++) {
            const struct item *item = &items.items[i];
            balance -= hash_bytes(item, sizeof *item, 0);
            assert_true(i == 0 || item[-1].key < item->key ||
                        (item[-1].key == item->key && item[-1].order < item->order));
            size_t up_to = array_count_up_to(&items, key, item->key);
            assert_true(up_to > i && items.items[up_to - 1].key == item->key);
        }
        assert_int_equal(balance, 0);
        array_free(&items);
    }
}

TEST(map_keeps_every_key_through_growth)
{
    struct map map = {0};
    assert_null(map_get(&map, 0));
    for (uint64_t i = 0; i < 5000; i++)
        *map_put(&map, i << 20) += i;
    for (uint64_t i = 0; i < 5000; i++) {
        assert_int_equal(*map_get(&map, i << 20), i);
        assert_null(map_get(&map, (i << 20) + 1));
    }
    size_t seen = 0;
    for (struct map_entry *entry = NULL; (entry = map_next(&map, entry));)
        seen++;
    assert_int_equal(seen, 5000);
    map_free(&map);
}

static const char *nearest_to(const char *typed)
{
    struct nearest nearest = {.typed = typed};
    nearest_offer(&nearest, "count");
    nearest_offer(&nearest, "report");
    return nearest.best;
}

TEST(only_near_words_are_suggested)
{
    assert_string_equal(nearest_to("cuont"), "count");
    assert_string_equal(nearest_to("rep"), "report");
    assert_null(nearest_to("banana"));
    assert_null(nearest_to(""));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sort_is_ordered_stable_and_loses_nothing),
        cmocka_unit_test(map_keeps_every_key_through_growth),
        cmocka_unit_test(only_near_words_are_suggested),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
