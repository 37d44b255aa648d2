#include "collect/memory_model_misses.h"

#include <sys/mman.h>
#include <sys/param.h>

#include "base/map.h"
#include "base/sort.h"
#include "wire/misses.h"

void misses_request(const struct memory_machine *machine, struct engine_options *options)
{
    options->addresses = true;
    for (unsigned level = 0; level < CACHE_LEVELS; level++)
        options->cache_lines[level] =
            (uint32_t)MIN(machine->cache_bytes[level] / CACHE_LINE_BYTES, UINT32_MAX);
}

void misses_merge(struct memory_evidence *evidence)
{
    struct miss_site *kept = NULL;

    array_sort(&evidence->misses, address);
    array_sort(&evidence->misses, module);
    array_each (site, &evidence->misses) {
        if (kept && kept->address == site->address && kept->module == site->module) {
            cache_counts_add(&kept->counts, &site->counts);
        } else {
            kept = kept ? kept + 1 : evidence->misses.items;
            *kept = *site;
        }
    }
    evidence->misses.count = kept ? (size_t)(kept - evidence->misses.items) + 1 : 0;
}

/* Merging before the array grows keeps its size independent of how many processes there were. */
static void add_site(struct memory_evidence *evidence, const struct miss_site *site)
{
    if (evidence->misses.count == evidence->misses.capacity) {
        misses_merge(evidence);
        array_reserve(&evidence->misses, evidence->misses.count + 1);
    }
    array_push(&evidence->misses, *site);
}

static void add_rows(const struct record_reader *reader, const struct misses *misses,
                     struct count_builder *builder, struct memory_evidence *evidence)
{
    evidence->footprint_bytes += misses->new_pages * CACHE_PAGE_BYTES;
    for (uint64_t i = 0; i < MIN(misses->row_count, MAX_MISS_ROWS); i++) {
        struct miss_row row = misses->rows[i];
        struct miss_site site = {row.address, .counts = row.counts};

        if (row.mapping >= reader->mappings.count)
            continue;
        site.module =
            count_builder_locate(builder, reader->mappings.items[row.mapping], &site.address);
        add_site(evidence, &site);
    }
}

void misses_collect(const struct record_reader *reader, int ledger_fd,
                    struct count_builder *builder, struct memory_evidence *evidence)
{
    struct map seen = {0};

    for (size_t i = 0; i < reader->threads.count && !reader->damaged; i++) {
        uint32_t extent = reader->threads.items[i]->extent;
        void *misses;

        if (!extent || (*map_put(&seen, extent))++)
            continue;
        misses = mmap(NULL, sizeof(struct misses), PROT_READ, MAP_SHARED, ledger_fd,
                      (off_t)(extent * EXTENT_SIZE + MISSES_OFFSET));
        if (misses == MAP_FAILED)
            continue;
        add_rows(reader, misses, builder, evidence);
        munmap(misses, sizeof(struct misses));
    }
    map_free(&seen);
}
