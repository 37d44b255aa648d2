/* Growable arrays of any type. They start as {0}. The macros evaluate `array` more than once. */
#ifndef TARE_BASE_ARRAY_H
#define TARE_BASE_ARRAY_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define LENGTH(fixed_array) (sizeof(fixed_array) / sizeof((fixed_array)[0]))

#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count, capacity;                                                                    \
    }

/* Makes room for `more` items after the last. Pointers into the array do not survive growth. */
#define array_reserve(array, more)                                                                 \
    ((array)->items = array_grown((array)->items, &(array)->capacity, (array)->count + (more),     \
                                  sizeof(__typeof__(*(array)->items))))

/* Appends a value, which may be a compound literal. */
#define array_push(array, ...)                                                                     \
    ((void)array_reserve(array, 1), (array)->items[(array)->count] = (__VA_ARGS__),                \
     (void)(array)->count++)

#define array_last(array) (&(array)->items[(array)->count - 1])

/* Declares `item` and points it at each item in turn. */
#define array_each(item, array)                                                                    \
    for (__typeof__ (&*(array)->items)(item) = (array)->items;                                     \
         (item) && (item) < (array)->items + (array)->count; (item)++)

#define array_free(array)                                                                          \
    (free((void *)(array)->items), (array)->items = NULL,                                          \
     (void)((array)->count = (array)->capacity = 0))

void *array_reallocate(void *items, size_t *capacity, size_t needed, size_t item_size)
    __attribute__((returns_nonnull));

static inline void *array_grown(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    return items && needed <= *capacity ? items
                                        : array_reallocate(items, capacity, needed, item_size);
}

typedef ARRAY(uint8_t) byte_array;
typedef ARRAY(const char *) text_array;

void bytes_append(byte_array *bytes, const void *data, size_t size);

#endif
