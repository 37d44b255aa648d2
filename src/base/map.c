#include "base/map.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

static uint64_t mix(uint64_t value)
{
    value *= 0x9e3779b97f4a7c15U;
    value ^= value >> 32;
    value *= 0xd6e8feb86659fd93U;
    return value ^ (value >> 29);
}

/* The key's entry, or the free one where it belongs. */
static struct map_entry *probe(const struct map *map, uint64_t key)
{
    size_t mask = map->capacity - 1;
    size_t index = mix(key) & mask;
    while (map->entries[index].key != key && map->entries[index].key != MAP_NO_KEY)
        index = (index + 1) & mask;
    return &map->entries[index];
}

static void grow(struct map *map)
{
    struct map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 64;
    map->entries = xreallocarray(NULL, map->capacity, sizeof *map->entries);
    memset(map->entries, 0xff, map->capacity * sizeof *map->entries);
    for (struct map_entry *entry = map_next(&old, NULL); entry; entry = map_next(&old, entry))
        *probe(map, entry->key) = *entry;
    free(old.entries);
}

uint64_t *map_put(struct map *map, uint64_t key)
{
    /* Most searches fail, and in a fuller table those take long. */
    if (2 * map->count >= map->capacity)
        grow(map);
    struct map_entry *entry = probe(map, key);
    if (entry->key == MAP_NO_KEY) {
        *entry = (struct map_entry){.key = key};
        map->count++;
    }
    return &entry->value;
}

uint64_t *map_get(const struct map *map, uint64_t key)
{
    if (!map->count)
        return NULL;
    struct map_entry *entry = probe(map, key);
    return entry->key == MAP_NO_KEY ? NULL : &entry->value;
}

struct map_entry *map_next(const struct map *map, struct map_entry *previous)
{
    for (size_t i = previous ? (size_t)(previous - map->entries) + 1 : 0; i < map->capacity; i++)
        if (map->entries[i].key != MAP_NO_KEY)
            return &map->entries[i];
    return NULL;
}

void map_free(struct map *map)
{
    free(map->entries);
    *map = (struct map){0};
}

uint64_t hash_bytes(const void *data, size_t size, uint64_t seed)
{
    const uint8_t *bytes = data;
    uint64_t hash = mix(mix(seed) + size + 1);
    for (; size >= sizeof hash; bytes += sizeof hash, size -= sizeof hash) {
        uint64_t word;
        memcpy(&word, bytes, sizeof word);
        hash = mix(hash ^ word);
    }
    uint64_t tail = 0;
    for (size_t i = 0; i < size; i++)
        tail |= (uint64_t)bytes[i] << (8 * i);
    hash = mix(hash ^ tail);
    return hash == MAP_NO_KEY ? 0 : hash;
}

uint64_t hash_text(const char *text)
{
    return hash_bytes(text, strlen(text), 0);
}
