/* What one engine counted between two of: start, fork, cache flush, exec and exit. It is a log of
 * entries that say what each counter means. tare can read it whenever and however the engine ends.
 */
#ifndef TARE_WIRE_RECORD_H
#define TARE_WIRE_RECORD_H

#include "wire/flow.h"
#include "wire/ledger.h"
#include "wire/run.h"

#define MAX_COUNTERS (UINT32_C(2) << 20)
#define RECORD_LOG_SIZE (UINT32_C(55) << 20)
#define RECORD_NONE UINT32_MAX

enum record_state {
    RECORD_OPEN,
    RECORD_EXECUTING, /* whole, unless its execve fails */
    RECORD_FINISHED,
};

struct record {
    _Atomic uint32_t state;
    _Atomic uint32_t log_size;
    _Atomic uint32_t counter_count;
    int32_t pid;
    uint8_t log[RECORD_LOG_SIZE];
    /* The instructions that one tick of each counter stands for; some are negative. */
    int32_t weights[MAX_COUNTERS];
};

_Static_assert(sizeof(struct record) <= EXTENT_SIZE, "a record fills at most one extent");

enum entry_kind {
    ENTRY_MAPPING,
    ENTRY_BLOCK,
    ENTRY_UNIT,
    ENTRY_STOP,
    ENTRY_THREAD,
    ENTRY_WARNING
};

/* Mappings, blocks and units are each numbered from 0, in the order of the log. */
struct entry {
    uint32_t kind : 8;
    uint32_t size : 24; /* a multiple of 8 */
};

struct mapping_entry {
    struct entry entry;
    struct code_origin origin;
    char path[];
};

struct run_size {
    uint16_t bytes;
    uint8_t instructions, loads, stores;
};

/* `counter` counts the block's starts in the first tier. The counter after it has the times that
 * a conditional branch fell through there, or the rep iterations in both tiers. */
struct block_entry {
    struct entry entry;
    uint32_t mapping;
    uint64_t address;
    uint64_t target; /* of a direct branch; or the value last seen in its slot */
    uint32_t counter;
    uint32_t target_mapping;
    int32_t slot; /* of jmp or call *slot(%rip), relative to the block's end; or 0 */
    struct run_size size;
    uint8_t ending; /* enum run_ending */
    bool rep;
    uint8_t code[];
};

/* Blocks compiled together. Its edges are followed by the block number of each node. */
struct unit_entry {
    struct entry entry;
    uint16_t node_count, edge_count;
    struct flow_edge edges[];
};

static inline uint32_t *unit_entry_blocks(const struct unit_entry *unit)
{
    return (uint32_t *)(unit->edges + unit->edge_count);
}

/* Counts the times that a thread left a block after running only `prefix`. */
struct stop_entry {
    struct entry entry;
    uint32_t block;
    uint32_t unit; /* RECORD_NONE in the first tier */
    uint32_t counter;
    uint16_t node;
    struct run_size prefix;
    bool counted; /* the block had been counted as if it ran to its end */
};

/* A thread takes over an extent of counters, which stood at `instructions_before`. */
struct thread_entry {
    struct entry entry;
    uint32_t extent;
    int32_t pid, tid;
    uint64_t instructions_before;
};

struct warning_entry {
    struct entry entry;
    char text[]; /* empty if withdrawn */
};

/* A thread's extent has its counters; then, for --only, their ticks within the chosen function;
 * then, for --stacks, its contexts. */
#define CHOSEN_BANK MAX_COUNTERS
#define CONTEXTS_OFFSET (UINT64_C(2) * MAX_COUNTERS * sizeof(uint64_t))
#define MAX_CONTEXTS ((EXTENT_SIZE - CONTEXTS_OFFSET) / sizeof(struct context))

/* A function as called along one path. Context 0 is the root, which stands for no function. */
struct context {
    uint64_t address;
    uint64_t calls, instructions;
    uint32_t mapping, parent;
    uint32_t first_child, next_sibling;
};

#define CONTEXT_COUNT(contexts) ((contexts)[0].calls) /* besides the root */

static inline uint32_t counted_bank(const struct engine_options *options)
{
    return options->only ? CHOSEN_BANK : 0;
}

static inline uint64_t thread_extent_size(const struct engine_options *options)
{
    return options->stacks || options->addresses
               ? EXTENT_SIZE
               : (counted_bank(options) + MAX_COUNTERS) * sizeof(uint64_t);
}

/* The instructions that these counters stand for. */
static inline uint64_t weigh_counters(const uint64_t *counters, const int32_t *weights,
                                      uint32_t count)
{
    uint64_t sum = 0;

    for (uint32_t i = 0; i < count; i++)
        sum += counters[i] * (uint64_t)(int64_t)weights[i];
    return sum;
}

#endif
