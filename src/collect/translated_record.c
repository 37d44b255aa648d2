#include "collect/translated_record.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

bool record_reader_open(struct record_reader *reader, int ledger_fd, uint32_t extent)
{
    void *memory = mmap(NULL, sizeof(struct record), PROT_READ, MAP_SHARED, ledger_fd,
                        (off_t)(extent * EXTENT_SIZE));

    *reader = (struct record_reader){.record = memory, .extent = extent};
    return memory != MAP_FAILED;
}

void record_reader_close(struct record_reader *reader)
{
    munmap((void *)reader->record, sizeof(struct record));
    array_free(&reader->mappings);
    array_free(&reader->blocks);
    ready_free(&reader->ready);
    array_free(&reader->units);
    array_free(&reader->stops);
    array_free(&reader->threads);
    array_free(&reader->warnings);
}

static bool ends_in_text(const struct entry *entry, size_t offset)
{
    return entry->size > offset && memchr((const char *)entry + offset, 0, entry->size - offset);
}

uint32_t add_origin(struct count_builder *builder, const struct code_origin *origin,
                    const char *path, int pid)
{
    struct count_mapping mapping = {
        MAPPING_GENERATED, pid,           origin->start,     origin->file_offset, path,
        origin->device,    origin->inode, origin->file_size, origin->modified_ns};

    if (origin->kind != ORIGIN_GENERATED)
        mapping.kind = origin->kind == ORIGIN_VDSO ? MAPPING_VDSO : MAPPING_FILE;
    return count_builder_add_mapping(builder, &mapping);
}

static bool take_mapping(struct record_reader *reader, const struct mapping_entry *entry,
                         struct count_builder *builder)
{
    if (!ends_in_text(&entry->entry, offsetof(struct mapping_entry, path)))
        return false;
    array_push(&reader->mappings,
               add_origin(builder, &entry->origin, entry->path, reader->record->pid));
    return true;
}

struct count_run record_reader_run(const struct record_reader *reader,
                                   const struct block_entry *block)
{
    uint32_t target = block->target_mapping;

    return (struct count_run){
        .mapping = reader->mappings.items[block->mapping],
        .address = block->address,
        .code = block->code,
        .size = block->size.bytes,
        .instructions = block->size.instructions,
        .loads = block->size.loads,
        .stores = block->size.stores,
        .ending = block->ending,
        .target = block->target,
        .target_mapping =
            target < reader->mappings.count ? reader->mappings.items[target] : COUNT_NO_MAPPING,
        .slot = block->slot ? block->address + block->size.bytes + (uint64_t)block->slot : 0,
    };
}

static bool take_block(struct record_reader *reader, const struct block_entry *block,
                       struct count_builder *builder)
{
    if (block->entry.size < offsetof(struct block_entry, code) ||
        block->entry.size < offsetof(struct block_entry, code) + block->size.bytes ||
        block->mapping >= reader->mappings.count ||
        block->counter >= reader->record->counter_count || block->ending > ENDS_RETURN)
        return false;
    if (!reader->ready.given_up) {
        struct count_run run = record_reader_run(reader, block);
        struct ready_run ready = {
            .block = (uint32_t)reader->blocks.count, block->counter, .has_rep = block->rep};

        ready.is_complete = count_builder_place_run(builder, &run, &ready.placed);
        ready_add(&reader->ready, ready);
    }
    array_push(&reader->blocks, block);
    return true;
}

static bool take_unit(struct record_reader *reader, const struct unit_entry *unit)
{
    unsigned vertices = FLOW_VERTICES(unit->node_count);

    if (unit->entry.size <
        sizeof *unit + unit->edge_count * sizeof *unit->edges + unit->node_count * sizeof(uint32_t))
        return false;
    for (const struct flow_edge *edge = unit->edges; edge < unit->edges + unit->edge_count; edge++)
        if (edge->from >= vertices || edge->to >= vertices ||
            (edge->from == FLOW_OUTSIDE) != (edge->role == FLOW_ENTRY) ||
            (edge->source == FLOW_COUNTED && edge->counter >= reader->record->counter_count))
            return false;
    for (unsigned i = 0; i < unit->node_count; i++)
        if (unit_entry_blocks(unit)[i] >= reader->blocks.count)
            return false;
    array_push(&reader->units, unit);
    return true;
}

static bool take_stop(struct record_reader *reader, const struct stop_entry *stop)
{
    if (stop->entry.size < sizeof *stop || stop->block >= reader->blocks.count ||
        stop->counter >= reader->record->counter_count ||
        stop->prefix.bytes > reader->blocks.items[stop->block]->size.bytes ||
        (stop->unit != RECORD_NONE && (stop->unit >= reader->units.count ||
                                       stop->node >= reader->units.items[stop->unit]->node_count)))
        return false;
    array_push(&reader->stops, stop);
    return true;
}

static bool take_entry(struct record_reader *reader, const struct entry *entry,
                       struct count_builder *builder)
{
    switch (entry->kind) {
    case ENTRY_MAPPING:
        return take_mapping(reader, (const struct mapping_entry *)entry, builder);
    case ENTRY_BLOCK:
        return take_block(reader, (const struct block_entry *)entry, builder);
    case ENTRY_UNIT:
        return take_unit(reader, (const struct unit_entry *)entry);
    case ENTRY_STOP:
        return take_stop(reader, (const struct stop_entry *)entry);
    case ENTRY_THREAD:
        if (entry->size < sizeof(struct thread_entry) ||
            ((const struct thread_entry *)entry)->extent >= MAX_EXTENTS)
            return false;
        array_push(&reader->threads, (const struct thread_entry *)entry);
        return true;
    case ENTRY_WARNING:
        if (!ends_in_text(entry, offsetof(struct warning_entry, text)))
            return false;
        array_push(&reader->warnings, (const struct warning_entry *)entry);
        return true;
    default:
        return false;
    }
}

void record_reader_catch_up(struct record_reader *reader, uint32_t end,
                            struct count_builder *builder)
{
    reader->damaged |= end > RECORD_LOG_SIZE || reader->record->counter_count > MAX_COUNTERS;
    while (!reader->damaged && reader->position < end) {
        const struct entry *entry = (const struct entry *)(reader->record->log + reader->position);

        reader->damaged = !entry->size || entry->size % 8 || entry->size > end - reader->position ||
                          !take_entry(reader, entry, builder);
        reader->position += entry->size;
    }
}

void record_reader_tend_pages(struct record_reader *reader)
{
    const uint32_t step = 128 << 10, most_kept = 4 << 20;
    uint32_t done = reader->position / step * step;
    char *start = (char *)reader->record;

    /* Many short processes would waste more than they gain. */
    if (!done || reader->allocated >= done + 3 * step || done + 3 * step > RECORD_LOG_SIZE)
        return;
    if (done > most_kept)
        madvise(start + most_kept, done - most_kept, MADV_DONTNEED);
    if (reader->allocated < done)
        reader->allocated = done;
    madvise(start + reader->allocated, done + 3 * step - reader->allocated, MADV_POPULATE_READ);
    reader->allocated = done + 3 * step;
}
