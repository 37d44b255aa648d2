#include "symbols/elf_layout.h"

#include <sys/param.h>

#include "base/sort.h"

/* Adds an unnamed piece for each unwind range that does not start inside a named one. */
static void merge_unwind_ranges(struct layout *layout, const unwind_array *ranges)
{
    piece_array named = layout->pieces;
    piece_array *all = &layout->pieces;
    *all = (piece_array){0};
    array_reserve(all, named.count + ranges->count);
    size_t next = 0;
    array_each (range, ranges) {
        while (next < named.count && named.items[next].start <= range->start)
            array_push(all, named.items[next++]);
        if (all->count && range->start < array_last(all)->end)
            continue;
        uint64_t end = next < named.count ? MIN(range->end, named.items[next].start) : range->end;
        /* A signal trampoline's range starts a byte early, which is no function. */
        if (end > range->start && (end == range->end || end > range->start + 1))
            array_push(all, (struct piece){range->start, end, range->start, .kind = PIECE_UNNAMED});
    }
    while (next < named.count)
        array_push(all, named.items[next++]);
    array_free(&named);
}

void elf_layout(struct layout *layout, const struct image *image, const struct image *debug)
{
    const struct image *source = debug && image_section_of_type(debug, SHT_SYMTAB) ? debug : image;
    Elf_Scn *section = image_section_of_type(source, SHT_SYMTAB);
    struct symbol_table table =
        image_symbols(source, section ? section : image_section_of_type(source, SHT_DYNSYM));

    piece_array pieces = {0};
    symbol_pieces(&pieces, source, &table);
    plt_pieces(&pieces, image, &table);
    array_sort(&pieces, start);
    layout_flatten(layout, &pieces);
    array_free(&pieces);

    unwind_array ranges = {0};
    unwind_ranges(&ranges, image);
    merge_unwind_ranges(layout, &ranges);
    array_free(&ranges);
}
