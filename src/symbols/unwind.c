/* Function boundaries from .eh_frame, which stripping leaves in place. libdw can only answer for
 * one address at a time, at many times the cost. Entries are taken to have the one encoding that
 * toolchains use, 32 bits relative to the field; any other fails the checks and is passed over. */
#include <dwarf.h>
#include <string.h>

#include "base/sort.h"
#include "symbols/elf_layout.h"

struct frame_entry {
    uint32_t length; /* of the rest */
    uint32_t common; /* 0 in an entry that describes no function */
    int32_t start;
    uint32_t size;
};

struct index_header {
    uint8_t version, frame_encoding, count_encoding, table_encoding;
    int32_t frame;
    uint32_t count;
};

struct index_row {
    int32_t start, entry;
};

static bool load(const struct image *image, uint64_t address, void *into, size_t size)
{
    const uint8_t *bytes = image_bytes(image, address, size);
    if (bytes)
        memcpy(into, bytes, size);
    return bytes != NULL;
}

static struct unwind_range entry_range(const struct frame_entry *entry, uint64_t address)
{
    uint64_t start = address + offsetof(struct frame_entry, start) + (uint64_t)entry->start;
    return (struct unwind_range){start, start + entry->size};
}

/* .eh_frame_hdr lists the entries in order, which spares a sort. */
static bool read_index(unwind_array *ranges, const struct image *image, uint64_t base)
{
    struct index_header header;
    if (!load(image, base, &header, sizeof header) || header.version != 1 ||
        (header.frame_encoding & 0x0f) != DW_EH_PE_sdata4 ||
        header.count_encoding != DW_EH_PE_udata4 ||
        header.table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return false;
    const uint8_t *rows =
        image_bytes(image, base + sizeof header, header.count * sizeof(struct index_row));
    if (!rows)
        return false;
    array_reserve(ranges, header.count);
    for (size_t i = 0; i < header.count; i++) {
        struct index_row row;
        struct frame_entry entry;
        memcpy(&row, rows + i * sizeof row, sizeof row);
        if (!load(image, base + (uint64_t)row.entry, &entry, sizeof entry))
            continue;
        struct unwind_range range = entry_range(&entry, base + (uint64_t)row.entry);
        if (range.start == base + (uint64_t)row.start)
            array_push(ranges, range);
    }
    return true;
}

static void walk_entries(unwind_array *ranges, const struct image *image)
{
    const Elf64_Shdr *section = elf64_getshdr(image_section(image, ".eh_frame"));
    struct frame_entry entry;
    for (uint64_t offset = 0; section && offset + sizeof entry <= section->sh_size;
         offset += sizeof entry.length + entry.length) {
        if (!load(image, section->sh_addr + offset, &entry, sizeof entry))
            break;
        struct unwind_range range = entry_range(&entry, section->sh_addr + offset);
        if (entry.length && entry.common && image_bytes(image, range.start, entry.size))
            array_push(ranges, range);
    }
}

void unwind_ranges(unwind_array *ranges, const struct image *image)
{
    bool indexed = false;
    for (size_t i = 0; i < image->segment_count && !indexed; i++)
        if (image->segments[i].p_type == PT_GNU_EH_FRAME)
            indexed = read_index(ranges, image, image->segments[i].p_vaddr);
    if (!indexed)
        walk_entries(ranges, image);
    array_sort(ranges, start);
}
