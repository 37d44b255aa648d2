#include "engine/core/mappings.h"

#include <elf.h>
#include <linux/limits.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "engine/core/recorder.h"
#include "engine/core/requests.h"

/* Sorted by address, with no overlaps. */
static struct mapping *mappings;
static size_t count, capacity;
static struct source *sources;
static bool all_aliased;

static size_t index_from(uint64_t address)
{
    size_t low = 0;
    size_t high = count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (mappings[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct mapping *mapping_from(uint64_t address)
{
    size_t index = index_from(address);

    return index < count ? &mappings[index] : NULL;
}

const struct mapping *mapping_at(uint64_t address)
{
    static size_t latest;
    size_t index = latest;

    if (index >= count ||
        address - mappings[index].start >= mappings[index].end - mappings[index].start)
        latest = index = index_from(address);
    return index < count && mappings[index].start <= address ? &mappings[index] : NULL;
}

static void insert(size_t index, struct mapping mapping)
{
    if (count == capacity) {
        capacity = capacity ? 2 * capacity : 128;
        mappings =
            memcpy(allocate_forever(capacity * sizeof *mappings), mappings, count * sizeof mapping);
    }
    memmove(mappings + index + 1, mappings + index, (count++ - index) * sizeof mapping);
    mappings[index] = mapping;
}

/* Returns the index of the first mapping at or above the address. */
static size_t split_at(uint64_t address)
{
    size_t index = index_from(address);

    if (index == count || mappings[index].start >= address)
        return index;
    insert(index, mappings[index]);
    mappings[index].end = mappings[index + 1].start = address;
    return index + 1;
}

static bool is_worth_knowing(const struct mapping *mapping)
{
    return mapping->source || mapping->aliased || (mapping->protection & PROT_EXEC);
}

void mappings_remove(uint64_t start, uint64_t end)
{
    size_t first = split_at(start);
    size_t after = split_at(end);

    if (after == first)
        return;
    memmove(mappings + first, mappings + after, (count - after) * sizeof *mappings);
    count -= after - first;
}

void mappings_add(struct mapping mapping)
{
    mappings_remove(mapping.start, mapping.end);
    if (!is_worth_knowing(&mapping))
        return;
    mapping.aliased |= all_aliased;
    insert(index_from(mapping.start), mapping);
}

void mappings_alias_all(void)
{
    all_aliased = true;
    for (size_t i = 0; i < count; i++)
        mappings[i].aliased = true;
}

void mappings_protect(uint64_t start, uint64_t end, int protection)
{
    while (start < end) {
        const struct mapping *next = mapping_from(start);
        struct mapping piece = {.end = next ? next->start : end};

        if (next && next->start <= start)
            piece = *next;
        piece.start = start;
        piece.end = start = smaller(piece.end, end);
        piece.protection = protection;
        mappings_add(piece);
    }
}

void descriptor_path(int fd, char *path, size_t size)
{
    char link[48];
    long length;

    format_text(link, sizeof link, "/proc/thread-self/fd/%d", fd);
    length = sys(readlink, link, path, size - 1);
    path[length < 0 ? 0 : length] = '\0';
}

static struct source *source_new(const struct code_origin *origin, const char *path)
{
    size_t size = strlen(path) + 1;
    struct source *source = allocate_forever(sizeof *source + size);

    source->next = sources;
    source->origin = *origin;
    memcpy(source->path, path, size);
    sources = source;
    return source;
}

static bool is_system_file(const char *path)
{
    return memcmp(path, "/usr/", 5) == 0 || memcmp(path, "/lib", 4) == 0;
}

struct source *source_of_file(int fd, uint64_t start, uint64_t file_offset)
{
    char path[PATH_MAX] = {0};
    struct stat status = {0};
    struct code_origin origin = {.start = start, .file_offset = file_offset, .kind = ORIGIN_FILE};

    if (sys(fstat, fd, &status) < 0 || !S_ISREG(status.st_mode) ||
        sys(pread64, fd, path, SELFMAG, 0) != SELFMAG || memcmp(path, ELFMAG, SELFMAG) != 0)
        return NULL;
    origin.device = status.st_dev;
    origin.inode = status.st_ino;
    origin.file_size = (uint64_t)status.st_size;
    origin.modified_ns = (uint64_t)(status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec);
    for (struct source *source = sources; source; source = source->next)
        if (memcmp(&source->origin, &origin, sizeof origin) == 0)
            return source;
    descriptor_path(fd, path, sizeof path);
    if (!is_system_file(path))
        request_keep(REQUEST_KEEP_FILE, fd);
    return source_new(&origin, path);
}

struct source *source_of_vdso(uint64_t start)
{
    return source_new(&(struct code_origin){.start = start, .kind = ORIGIN_VDSO}, "[vdso]");
}

uint32_t source_number(struct source *source)
{
    static struct source *generated;
    static uint32_t numbered_in, next_number;
    struct mapping_entry *entry;
    size_t size;

    if (!source && !generated)
        generated = source_new(&(struct code_origin){.kind = ORIGIN_GENERATED}, "");
    source = source ? source : generated;
    if (source->in_record == record_number)
        return source->number;
    if (numbered_in != record_number)
        next_number = 0;
    numbered_in = source->in_record = record_number;
    source->number = next_number++;
    size = strlen(source->path) + 1;
    entry = record_append(ENTRY_MAPPING, sizeof *entry + size);
    entry->origin = source->origin;
    memcpy(entry->path, source->path, size);
    record_publish();
    return source->number;
}
