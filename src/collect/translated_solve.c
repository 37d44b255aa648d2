/* From a record's counters to how often each block ran. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/map.h"
#include "collect/translated_record.h"

#define COUNTERS_PER_READ 8192U

struct block_count {
    int64_t runs, taken;
};

struct solution {
    struct record_reader *reader;
    struct count_builder *builder;
    const struct engine_options *options;
    uint32_t counter_count;
    uint64_t *counters; /* of all threads together */
    struct block_count *blocks;
    bool is_whole; /* no thread was still running, or killed */
};

/* Adds one extent's counters to the sum, and returns the instructions that they stand for. A read,
 * unlike a mapping, does not fill the file's holes. */
static uint64_t add_extent(struct solution *solution, int ledger_fd, uint32_t extent)
{
    static uint64_t piece[COUNTERS_PER_READ];
    uint64_t instructions = 0;

    for (uint32_t first = 0; first < solution->counter_count; first += COUNTERS_PER_READ) {
        uint32_t left = solution->counter_count - first;
        ssize_t size = pread(ledger_fd, piece,
                             (left < COUNTERS_PER_READ ? left : COUNTERS_PER_READ) * sizeof *piece,
                             (off_t)(extent * EXTENT_SIZE +
                                     (counted_bank(solution->options) + first) * sizeof *piece));
        uint32_t count = size > 0 ? (uint32_t)((size_t)size / sizeof *piece) : 0;

        for (uint32_t i = 0; i < count; i++)
            solution->counters[first + i] += piece[i];
        instructions += weigh_counters(piece, solution->reader->record->weights + first, count);
    }
    return instructions;
}

static void add_contexts(const struct solution *solution, int ledger_fd, uint32_t extent)
{
    const size_t size = EXTENT_SIZE - CONTEXTS_OFFSET;
    const struct context *contexts = mmap(NULL, size, PROT_READ, MAP_SHARED, ledger_fd,
                                          (off_t)(extent * EXTENT_SIZE + CONTEXTS_OFFSET));
    ARRAY(uint32_t) numbers = {0};

    solution->reader->damaged |= contexts == MAP_FAILED;
    if (contexts == MAP_FAILED)
        return;
    array_push(&numbers, COUNT_NO_CONTEXT);
    while (numbers.count <= CONTEXT_COUNT(contexts) && numbers.count < MAX_CONTEXTS) {
        struct context context = contexts[numbers.count];
        uint32_t number;

        if (context.parent >= numbers.count || context.mapping >= solution->reader->mappings.count)
            break;
        number = count_builder_add_context(solution->builder, numbers.items[context.parent],
                                           solution->reader->mappings.items[context.mapping],
                                           context.address, context.calls, context.instructions);
        array_push(&numbers, number);
    }
    array_free(&numbers);
    munmap((void *)contexts, size);
}

/* Threads follow one another on an extent, so each one's total is where the next one began. */
static void count_threads(struct solution *solution, int ledger_fd)
{
    const struct record_reader *reader = solution->reader;
    uint64_t *totals = xcalloc(reader->threads.count + 1, sizeof *totals);
    struct map standing = {0};

    for (size_t i = reader->threads.count; i-- > 0;) {
        const struct thread_entry *thread = reader->threads.items[i];
        bool last = !map_get(&standing, thread->extent);
        uint64_t *end = map_put(&standing, thread->extent);

        if (last && thread->extent)
            *end = add_extent(solution, ledger_fd, thread->extent);
        if (last && thread->extent && solution->options->stacks)
            add_contexts(solution, ledger_fd, thread->extent);
        totals[i] = *end > thread->instructions_before && thread->extent
                        ? *end - thread->instructions_before
                        : 0;
        *end = thread->instructions_before;
    }
    for (size_t i = 0; i < reader->threads.count; i++)
        count_builder_add_thread(solution->builder, reader->threads.items[i]->pid,
                                 reader->threads.items[i]->tid,
                                 (int64_t)totals[i] < 0 ? 0 : totals[i]);
    map_free(&standing);
    free(totals);
}

static struct count_run prefix_of(const struct record_reader *reader,
                                  const struct block_entry *block, struct run_size size,
                                  uint64_t count)
{
    return (struct count_run){
        .mapping = reader->mappings.items[block->mapping],
        .address = block->address,
        .code = block->code,
        .size = size.bytes,
        .instructions = size.instructions,
        .loads = size.loads,
        .stores = size.stores,
        .count = count,
        .target_mapping = COUNT_NO_MAPPING,
    };
}

/* Takes the runs that stopped early off their blocks, and gives their beginnings to the builder. */
static void count_stops(struct solution *solution, int64_t *const *balances)
{
    const struct record_reader *reader = solution->reader;

    for (size_t i = 0; i < reader->stops.count; i++) {
        const struct stop_entry *stop = reader->stops.items[i];
        const struct block_entry *block = reader->blocks.items[stop->block];
        uint64_t count = solution->counters[stop->counter];
        struct count_run run = prefix_of(reader, block, stop->prefix, count);

        if (stop->counted)
            solution->blocks[stop->block].runs -= (int64_t)count;
        if (stop->unit != RECORD_NONE)
            balances[stop->unit][stop->counted ? FLOW_AFTER(stop->node)
                                               : FLOW_BEFORE(stop->node)] -= (int64_t)count;
        else
            solution->blocks[stop->block].taken -= (int64_t)count;
        if (count && run.size)
            count_builder_add_run(solution->builder, &run);
    }
}

static void count_unit(struct solution *solution, const struct unit_entry *unit, int64_t *balance)
{
    static int64_t flows[UINT16_MAX];

    flow_solve(unit->edges, unit->edge_count, solution->counters, balance, flows);
    for (unsigned i = 0; i < unit->edge_count; i++) {
        const struct flow_edge *edge = &unit->edges[i];

        if (edge->role == FLOW_BODY)
            solution->blocks[unit_entry_blocks(unit)[FLOW_NODE(edge->from)]].runs += flows[i];
        else if (edge->role == FLOW_TAKEN)
            solution->blocks[unit_entry_blocks(unit)[FLOW_NODE(edge->from)]].taken += flows[i];
    }
}

static void count_units_and_stops(struct solution *solution)
{
    const struct record_reader *reader = solution->reader;
    int64_t **balances = xcalloc(reader->units.count + 1, sizeof *balances);
    size_t vertices = 0;

    for (size_t i = 0; i < reader->units.count; i++)
        vertices += FLOW_VERTICES(reader->units.items[i]->node_count);
    balances[0] = xcalloc(vertices + 1, sizeof **balances);
    for (size_t i = 0; i < reader->units.count; i++)
        balances[i + 1] = balances[i] + FLOW_VERTICES(reader->units.items[i]->node_count);
    count_stops(solution, balances);
    for (size_t i = 0; i < reader->units.count; i++)
        count_unit(solution, reader->units.items[i], balances[i]);
    free(balances[0]);
    free((void *)balances);
}

/* Where a thread was killed, the flows are a little off, and can be below zero. */
static struct run_counts counts_of(const struct solution *solution, size_t block, uint32_t counter,
                                   enum run_ending ending, bool has_rep)
{
    int64_t first_tier = (int64_t)solution->counters[counter];
    int64_t second = (int64_t)solution->counters[counter + 1];
    int64_t runs = solution->blocks[block].runs + first_tier;
    int64_t taken = solution->blocks[block].taken + first_tier - second;
    struct run_counts counts = {runs < 0 && !solution->is_whole ? 0 : (uint64_t)runs,
                                .rep_iterations = has_rep ? (uint64_t)second : 0};

    if (ending == ENDS_CONDITIONAL && taken > 0)
        counts.taken = (uint64_t)taken < counts.count ? (uint64_t)taken : counts.count;
    return counts;
}

static void count_block(const struct solution *solution, size_t number)
{
    const struct block_entry *block = solution->reader->blocks.items[number];
    struct count_run run = record_reader_run(solution->reader, block);
    struct run_counts counts = counts_of(solution, number, block->counter, run.ending, block->rep);

    run.count = counts.count;
    run.taken = counts.taken;
    run.rep_iterations = counts.rep_iterations;
    count_builder_add_run(solution->builder, &run);
}

static void count_ready(void *context, const struct ready_run *ready)
{
    const struct solution *solution = context;
    struct run_counts counts =
        counts_of(solution, ready->block, ready->counter, ready->placed.ending, ready->has_rep);

    if (!ready->is_complete)
        count_block(solution, ready->block);
    else if (counts.count || counts.rep_iterations)
        count_builder_add_placed(solution->builder, &ready->placed, counts);
}

void record_reader_count(struct record_reader *reader, int ledger_fd,
                         const struct engine_options *options, struct count_builder *builder)
{
    struct solution solution = {reader, builder, options, reader->record->counter_count,
                                .is_whole = reader->record->state != RECORD_OPEN};

    if (reader->damaged || solution.counter_count > MAX_COUNTERS)
        return;
    solution.counters = xcalloc(solution.counter_count + 1UL, sizeof *solution.counters);
    solution.blocks = xcalloc(reader->blocks.count + 1, sizeof *solution.blocks);
    count_threads(&solution, ledger_fd);
    count_units_and_stops(&solution);
    ready_visit(&reader->ready, count_ready, &solution);
    for (size_t i = 0; reader->ready.given_up && i < reader->blocks.count; i++)
        count_block(&solution, i);
    free(solution.counters);
    free(solution.blocks);
}
