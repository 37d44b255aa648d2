#include "engine/core/recorder.h"

#include <sys/mman.h>

#define BUSY_BATCH 512U /* a page */
#define WARNING_SIZE 400
#define LONGEST_STRIDE (64 * EXTENT_SIZE)

struct ledger *ledger;
struct engine_options options;
struct record *record;
uint32_t record_number;
uint32_t record_extent;

static uint32_t log_size, counter_count, busy_count, populated;

void recorder_attach(int ledger_fd, uint32_t previous_record)
{
    const uint32_t finished = RECORD_FINISHED;
    long memory = sys(mmap, NULL, sizeof *ledger, PROT_READ | PROT_WRITE, MAP_SHARED, ledger_fd, 0);

    if (sys_failed(memory))
        give_up("cannot map the memory that holds the counts: error %ld", -memory);
    ledger = (struct ledger *)memory;
    options = ledger->options;
    record = reserve_memory(EXTENT_SIZE, PAGE_BYTES);
    if (previous_record)
        sys(pwrite64, ledger_fd, &finished, sizeof finished,
            previous_record * EXTENT_SIZE + offsetof(struct record, state));
    sys(close, ledger_fd);
}

static uint32_t claim_extent(void)
{
    for (uint32_t extent = 1; extent < ledger->extent_count; extent++) {
        uint8_t expected = EXTENT_FREE;
        uint32_t used = ledger->extents_used;

        if (ledger->extents[extent] != EXTENT_FREE ||
            !atomic_compare_exchange_strong(&ledger->extents[extent], &expected, EXTENT_CLAIMED))
            continue;
        while (used <= extent)
            if (atomic_compare_exchange_weak(&ledger->extents_used, &used, extent + 1))
                break;
        return extent;
    }
    return 0;
}

/* The engine keeps no descriptor, which the program could see or close. Instead mremap copies the
 * ledger's mapping and stretches it along the file, a stride at a time. */
static bool map_ledger(uint64_t offset, void *place, uint64_t size)
{
    long cursor = sys(mremap, ledger, 0, PAGE_BYTES, MREMAP_MAYMOVE);
    uint64_t stride = LONGEST_STRIDE;

    while (offset && !sys_failed(cursor)) {
        uint64_t step = smaller(stride, offset);
        long longer = sys(mremap, cursor, PAGE_BYTES, step + PAGE_BYTES, MREMAP_MAYMOVE);

        if (!sys_failed(longer)) {
            sys(munmap, longer, step);
            cursor = longer + (long)step;
            offset -= step;
        } else if ((stride /= 4) < HUGE_PAGE_BYTES) {
            sys(munmap, cursor, PAGE_BYTES);
            return false;
        }
    }
    return !sys_failed(cursor) &&
           !sys_failed(sys(mremap, cursor, PAGE_BYTES, size, MREMAP_MAYMOVE | MREMAP_FIXED, place));
}

/* Puts zeroed memory at `place`. It is private, and the result 0, if tare cannot have it. */
static uint32_t place_extent(void *place, uint64_t size)
{
    uint32_t extent = ledger->closed ? 0 : claim_extent();

    if (extent && map_ledger(extent * EXTENT_SIZE, place, size))
        return extent;
    ledger->overflowed = true;
    if (sys_failed(sys(mmap, place, size, PROT_READ | PROT_WRITE,
                       MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)))
        give_up("the translator has no address space left for counters; raise ulimit -v");
    return 0;
}

void record_begin(void)
{
    record_extent = place_extent(record, EXTENT_SIZE);
    record_number++;
    log_size = counter_count = busy_count = populated = 0;
    record->pid = (int32_t)sys(getpid);
    if (record_extent)
        ledger->extents[record_extent] = EXTENT_RECORD;
}

void record_join(struct thread *thread)
{
    struct thread_entry *entry = record_append(ENTRY_THREAD, sizeof *entry);

    if (thread->counters_of == record_number) {
        entry->instructions_before = weigh_counters(
            thread_counters(thread) + counted_bank(&options), record->weights, counter_count);
    } else {
        thread->extent = place_extent(thread_counters(thread), thread_extent_size(&options));
        thread->counters_of = record_number;
    }
    entry->extent = thread->extent;
    entry->pid = thread->process->pid;
    entry->tid = thread->tid;
    record_publish();
}

bool record_has_room(uint32_t log_bytes, uint32_t counters)
{
    return log_size + log_bytes <= RECORD_LOG_SIZE && counter_count + counters <= MAX_COUNTERS;
}

void *record_append(enum entry_kind kind, size_t size)
{
    struct entry *entry = (struct entry *)(record->log + log_size);

    size = align_up(size, 8);
    if (size > RECORD_LOG_SIZE - log_size)
        give_up("the record of counts is full; please report this");
    /* One call is cheaper than the faults of these pages. Reading maps many at once, writable. */
    if (log_size + size > populated) {
        uint32_t more = populated < MIB(1) / 4 ? 8 * PAGE_BYTES : 32 * PAGE_BYTES;

        sys(madvise, (uint8_t *)record + populated, more, MADV_POPULATE_READ);
        populated += more;
    }
    __builtin_prefetch((uint8_t *)entry + 256, true);
    __builtin_prefetch(record->weights + counter_count + 32, true);
    *entry = (struct entry){.kind = (uint8_t)kind, .size = size & 0xffffff};
    log_size += (uint32_t)size;
    return entry;
}

void record_publish(void)
{
    atomic_store_explicit(&record->counter_count, counter_count, memory_order_release);
    atomic_store_explicit(&record->log_size, log_size, memory_order_release);
}

uint32_t record_counter(int32_t weight)
{
    record->weights[counter_count] = weight;
    return counter_count++;
}

/* Rarely used counters would spread the busy ones over many cache lines and pages. */
uint32_t record_busy_counter(int32_t weight)
{
    if (busy_count % BUSY_BATCH == 0) {
        busy_count = (uint32_t)align_up(counter_count, BUSY_BATCH);
        counter_count = busy_count + BUSY_BATCH;
    }
    record->weights[busy_count] = weight;
    return busy_count++;
}

char *record_warning(const char *format, ...)
{
    struct warning_entry *entry = record_append(ENTRY_WARNING, sizeof *entry + WARNING_SIZE);
    va_list arguments;

    va_start(arguments, format);
    format_list(entry->text, WARNING_SIZE, format, arguments);
    va_end(arguments);
    record_publish();
    return entry->text;
}
