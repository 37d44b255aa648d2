/* A hash map from 64-bit keys to 64-bit values. Starts as {0}. */
#ifndef TARE_BASE_MAP_H
#define TARE_BASE_MAP_H

#include <stddef.h>
#include <stdint.h>

#define MAP_NO_KEY UINT64_MAX /* marks a free entry; the one key that cannot be stored */

struct map_entry {
    uint64_t key, value;
};

struct map {
    struct map_entry *entries;
    size_t count, capacity;
};

/* The key's value, added as 0 if it is new. The pointer is good until the next map_put. */
uint64_t *map_put(struct map *map, uint64_t key);
/* The key's value, or NULL. */
uint64_t *map_get(const struct map *map, uint64_t key);
/* The entry after `previous` (NULL for the first) in no particular order, or NULL at the end. */
struct map_entry *map_next(const struct map *map, struct map_entry *previous);
void map_free(struct map *map);

/* Makes a key of anything; never MAP_NO_KEY. Profiles hold its results, so it must not change. */
uint64_t hash_bytes(const void *data, size_t size, uint64_t seed);
uint64_t hash_text(const char *text);

#endif
