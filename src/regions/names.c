/* A hash table that only grows, so that neither finding nor adding a name needs a lock. */
#include "regions/names.h"

#include <string.h>

#include "regions/process.h"
#include "tare.h"

_Static_assert(SEGMENT_REGIONS == TARE_MAX_REGIONS && SEGMENT_NAME_SIZE == TARE_MAX_NAME + 1 &&
                   SEGMENT_EVENTS == TARE_MAX_EVENTS,
               "the header states the segment's limits");

enum {
    TABLE_SIZE = 2 * SEGMENT_REGIONS
};

struct tare_region inert_region, trial_region;

static struct tare_region regions[SEGMENT_REGIONS];
static bool taken[SEGMENT_REGIONS];
static struct tare_region *table[TABLE_SIZE];

static size_t first_place(const char *name)
{
    size_t hash = 0;
    for (; *name; name++)
        hash = hash * 31 + (unsigned char)*name;
    return (hash * 0x9e3779b97f4a7c15 >> 32) % TABLE_SIZE;
}

/* Not strcpy, which a program's ThreadSanitizer would see without the atomics that order it. */
static void copy_name(volatile char *to, const char *from)
{
    do
        *to++ = *from;
    while (*from++);
}

static void publish(struct segment *segment, const struct tare_region *region)
{
    copy_name(segment->names[region->index], region->name);
    shared_store(&segment->named[region->index], 1);
}

void names_publish(struct segment *segment)
{
    for (size_t place = 0; place < TABLE_SIZE; place++)
        if (table[place])
            publish(segment, table[place]);
}

static struct tare_region *take_region(const char *name)
{
    for (uint32_t i = 0; i < SEGMENT_REGIONS; i++) {
        if (!shared_load(&taken[i]) && !__atomic_exchange_n(&taken[i], true, __ATOMIC_ACQUIRE)) {
            regions[i].index = i;
            copy_name(regions[i].name, name);
            return &regions[i];
        }
    }
    return NULL;
}

/* Returns the region that ends up in the place, which may be another thread's, or NULL. */
static struct tare_region *fill_place(size_t place, const char *name)
{
    struct tare_region *other = NULL, *region = take_region(name);
    if (!region)
        return NULL;
    if (__atomic_compare_exchange_n(&table[place], &other, region, false, __ATOMIC_ACQ_REL,
                                    __ATOMIC_ACQUIRE)) {
        publish(process_segment(NULL), region);
        return region;
    }
    shared_store(&taken[region->index], false);
    return other;
}

static struct tare_region *refuse(enum region_problem problem)
{
    count_problem(problem);
    return &inert_region;
}

struct tare_region *tare_region_get(const char *name)
{
    if (!process_start())
        return &inert_region;
    if (!name)
        return refuse(PROBLEM_NULL_REGION);
    if (strnlen(name, SEGMENT_NAME_SIZE) == SEGMENT_NAME_SIZE)
        return refuse(PROBLEM_NAME_TOO_LONG);
    for (size_t place = first_place(name);; place = (place + 1) % TABLE_SIZE) {
        struct tare_region *region = shared_load(&table[place]);
        if (!region && !(region = fill_place(place, name)))
            return refuse(PROBLEM_TOO_MANY_REGIONS);
        if (strcmp(region->name, name) == 0)
            return region;
    }
}
