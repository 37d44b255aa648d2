/* The code cache, and the heap of everything that describes it. A flush empties both. */
#ifndef TARE_ENGINE_CACHE_H
#define TARE_ENGINE_CACHE_H

#include "engine/core/thread.h"

/* Why translated code came back to the engine. thread->exit adds a heap reference. */
enum exit_kind {
    EXIT_NONE,
    EXIT_TO_BLOCK, /* the block has no code yet */
    EXIT_HOT,      /* the body's counter reached a round number */
    EXIT_STALE,    /* the body's bytes have changed */
    EXIT_ABORTED,  /* the kernel aborted the body's restartable sequence */
    EXIT_JUMP_MISSED,
    EXIT_STOPPED, /* by a signal, at thread->stopped_at */
};

#define EXIT_KIND_MASK 7U

enum mark_flag {
    MARK_COUNTED = 1,      /* the node's own counter has ticked */
    MARK_LENT = 2,         /* the program has r10 and r11 */
    MARK_SCRATCH = 4,      /* the register that `scratch` names is in the scratch slot */
    MARK_REPEATING = 8,    /* a rep instruction has begun */
    MARK_FAULTS_ONLY = 16, /* the flags are not the program's, so stop here only if forced to */
    MARK_RCX_IN_R10 = 32,
    MARK_SPILLED = 64, /* rcx is in its slot */
};

/* A stretch of emitted code at whose instructions the program's state can be recovered. */
struct mark {
    uint32_t host; /* from the start of the cache */
    uint32_t node; /* a heap reference */
    uint16_t offset, length;
    uint8_t flags, scratch;
};

/* Hot code has an area of its own, to keep it dense. */
struct area {
    uint8_t *start, *next, *end;
    struct mark *marks;
    _Atomic uint32_t mark_count;
};

struct cache {
    uint8_t *start, *end;
    struct area cold, hot;
    uint8_t *heap, *heap_next;
};

extern struct cache cache;

void cache_create(void);
void cache_empty(void);

/* Whether this many blocks can surely be translated. */
bool cache_has_room(unsigned blocks);

/* The most blocks that one unit should hold, for a cache of this size. */
unsigned cache_unit_limit(void);

bool cache_memory_overlaps(uint64_t start, uint64_t end);

static inline bool in_cache(uint64_t address)
{
    return address >= (uint64_t)cache.start && address < (uint64_t)cache.end;
}

/* Safe in a signal handler. NULL if the address is within a sequence of the engine's own. */
const struct mark *mark_at(uint64_t address);

static inline void *heap_allocate(size_t size)
{
    void *memory = cache.heap_next;

    cache.heap_next += align_up(size, 8);
    return memory;
}

/* The program runs between two translations, so the processor does not see these as streams. */
static inline void cache_prefetch(void)
{
    for (unsigned ahead = 512; ahead < 768; ahead += 64)
        __builtin_prefetch(cache.heap_next + ahead, true);
    __builtin_prefetch(cache.cold.next + 512, true);
    __builtin_prefetch(cache.cold.next + 576, true);
    __builtin_prefetch(cache.cold.marks + cache.cold.mark_count + 16, true);
}

static inline uint32_t heap_reference(const void *object)
{
    return (uint32_t)((const uint8_t *)object - cache.heap);
}

static inline void *heap_object(uint32_t reference)
{
    return cache.heap + (reference & ~EXIT_KIND_MASK);
}

#endif
