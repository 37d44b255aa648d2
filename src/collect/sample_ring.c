#include "collect/sample_ring.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "base/sort.h"

/* Half of what a user may lock for each processor, so that two samplers fit. */
#define RING_BYTES (256U << 10)

struct record_id {
    uint32_t pid, tid;
    uint64_t time;
};

union record {
    struct {
        struct perf_event_header header;
        union {
            struct {
                uint64_t address;
                struct record_id id;
                uint64_t period;
            } sample;
            struct {
                uint32_t pid, tid;
                uint64_t start, size, file_offset;
                char path[1];
            } mmap;
            struct {
                uint32_t pid, parent;
            } task;
            struct {
                uint64_t id, count;
            } lost;
        };
    };
    char bytes[UINT16_MAX + 1];
};

void ring_configure(struct perf_event_attr *attributes)
{
    attributes->size = sizeof *attributes;
    attributes->sample_type =
        PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD;
    attributes->read_format = 0;
    attributes->sample_id_all = attributes->mmap = attributes->task = 1;
    attributes->comm = attributes->comm_exec = 1;
    attributes->use_clockid = 1;
    attributes->clockid = CLOCK_MONOTONIC;
    attributes->watermark = 1;
    attributes->wakeup_watermark = RING_BYTES / 4;
}

bool ring_map(struct ring *ring, int fd)
{
    size_t page = (size_t)getpagesize();

    for (size_t size = RING_BYTES; size >= page; size /= 2) {
        void *memory = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

        if (memory != MAP_FAILED) {
            *ring = (struct ring){fd, memory, .size = size};
            return true;
        }
    }
    return false;
}

void ring_unmap(struct ring *ring)
{
    munmap(ring->page, (size_t)getpagesize() + ring->size);
}

static void copy_out(const struct ring *ring, uint64_t position, void *into, size_t size)
{
    const char *data = (const char *)ring->page + getpagesize();
    size_t offset = position % ring->size, before_wrap = MIN(size, ring->size - offset);

    memcpy(into, data + offset, before_wrap);
    memcpy((char *)into + before_wrap, data, size - before_wrap);
}

static void enqueue(struct ring_queue *queue, const union record *record)
{
    struct ring_record item = {.type = record->header.type, .pid = (pid_t)record->task.pid};
    struct record_id id;

    memcpy(&id, record->bytes + record->header.size - sizeof id, sizeof id);
    item.time = id.time;
    switch (record->header.type) {
    case PERF_RECORD_SAMPLE:
        /* A hardware event can overflow in user mode and interrupt in the kernel. */
        if ((record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER)
            return;
        item.time = record->sample.id.time;
        item.pid = (pid_t)record->sample.id.pid;
        item.address = record->sample.address;
        item.weight = record->sample.period;
        break;
    case PERF_RECORD_MMAP:
        item.range = (struct code_range){
            record->mmap.start, record->mmap.start + record->mmap.size, record->mmap.file_offset,
            xstrdup(record->bytes + offsetof(union record, mmap.path)), COUNT_NO_MAPPING};
        break;
    case PERF_RECORD_FORK:
        item.parent = (pid_t)record->task.parent;
        if (item.parent == item.pid)
            return;
        break;
    case PERF_RECORD_COMM:
        if (!(record->header.misc & PERF_RECORD_MISC_COMM_EXEC))
            return;
        break;
    default:
        queue->lost += item.type == PERF_RECORD_LOST ? record->lost.count : 0;
        queue->throttles += item.type == PERF_RECORD_THROTTLE;
        return;
    }
    array_push(&queue->records, item);
}

void ring_read(const struct ring *ring, struct ring_queue *queue)
{
    uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
    union record record;

    for (uint64_t tail = ring->page->data_tail; tail < head; tail += record.header.size) {
        copy_out(ring, tail, &record.header, sizeof record.header);
        if (record.header.size < sizeof record.header + sizeof(struct record_id))
            break;
        copy_out(ring, tail, record.bytes, record.header.size);
        enqueue(queue, &record);
    }
    __atomic_store_n(&ring->page->data_tail, head, __ATOMIC_RELEASE);
}

static void add_range(struct sample_store *store, const struct ring_record *record)
{
    struct code_map *map = store_map(store, record->pid);

    code_map_add(map, &record->range);
    free(record->range.path);
    /* The first is the program's own file, which must be the builder's first too. */
    if (!store->profile->modules.count)
        code_range_mapping(array_last(&map->ranges), store->builder, record->pid);
}

void ring_queue_flush(struct ring_queue *queue, struct sample_store *store, uint64_t start_ns,
                      uint64_t until)
{
    if (!queue->records.count)
        return;
    array_sort(&queue->records, time);
    size_t due = array_count_up_to(&queue->records, time, until);
    for (const struct ring_record *record = queue->records.items;
         record < queue->records.items + due; record++) {
        if (record->type == PERF_RECORD_MMAP)
            add_range(store, record);
        else if (record->type == PERF_RECORD_FORK)
            store_fork(store, record->parent, record->pid);
        else if (record->type == PERF_RECORD_COMM)
            code_map_free(store_map(store, record->pid));
        else if (record->time >= start_ns)
            store_sample(store, record->pid, record->address,
                         (struct timed_sample){record->time - start_ns, .weight = record->weight});
    }
    queue->records.count -= due;
    memmove(queue->records.items, queue->records.items + due,
            queue->records.count * sizeof *queue->records.items);
}
