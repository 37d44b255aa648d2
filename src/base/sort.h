/* Sorting and searching by a 64-bit key. A radix sort: qsort would cost short runs milliseconds. */
#ifndef TARE_BASE_SORT_H
#define TARE_BASE_SORT_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Sorts an ARRAY by a uint64_t member, smallest first. Equal items keep their order. */
#define array_sort(array, member)                                                                  \
    sort_by_key((array)->items, (array)->count, sizeof *(array)->items,                            \
                offsetof(__typeof__(*(array)->items), member))

/* In an ARRAY sorted by that member: how many items have it at or below `key`. */
#define array_count_up_to(array, member, key)                                                      \
    count_up_to((array)->items, (array)->count, sizeof *(array)->items,                            \
                offsetof(__typeof__(*(array)->items), member), key)

/* In an ARRAY sorted by that member: a view, not to be freed, of the items that have it at `key`.
 */
#define array_with_key(array, member, key)                                                         \
    ({                                                                                             \
        size_t first_ = (key) ? array_count_up_to(array, member, (key)-1) : 0;                     \
        size_t count_ = array_count_up_to(array, member, key) - first_;                            \
        (__typeof__(*(array))){count_ ? (array)->items + first_ : NULL, count_, 0};                \
    })

void sort_by_key(void *items, size_t count, size_t item_size, size_t key_offset);

static inline uint64_t key_at(const void *items, size_t index, size_t item_size, size_t key_offset)
{
    uint64_t key;
    memcpy(&key, (const char *)items + index * item_size + key_offset, sizeof key);
    return key;
}

static inline size_t count_up_to(const void *items, size_t count, size_t item_size,
                                 size_t key_offset, uint64_t key)
{
    size_t low = 0;
    while (count) {
        size_t half = count / 2;
        low += key_at(items, low + half, item_size, key_offset) <= key ? count - half : 0;
        count = half;
    }
    return low;
}

#endif
