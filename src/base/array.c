#include "base/array.h"

#include <string.h>

#include "base/alloc.h"

void *array_reallocate(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    size_t doubled = *capacity ? 2 * *capacity : 8;
    *capacity = needed > doubled ? needed : doubled;
    return xreallocarray(items, *capacity, item_size);
}

void bytes_append(byte_array *bytes, const void *data, size_t size)
{
    if (!size)
        return;
    array_reserve(bytes, size);
    memcpy(bytes->items + bytes->count, data, size);
    bytes->count += size;
}
