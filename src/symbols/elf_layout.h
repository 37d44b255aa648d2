/* Splits an ELF file into functions: by its symbols, its PLT, and then its unwind table. */
#ifndef TARE_SYMBOLS_ELF_LAYOUT_H
#define TARE_SYMBOLS_ELF_LAYOUT_H

#include "symbols/image.h"
#include "symbols/layout.h"

/* `debug` is the image's separate debug file, or NULL. Both must outlive the layout's names. */
void elf_layout(struct layout *layout, const struct image *image, const struct image *debug);

/* These two append pieces in no particular order. */
void symbol_pieces(piece_array *pieces, const struct image *image,
                   const struct symbol_table *table);
void plt_pieces(piece_array *pieces, const struct image *image, const struct symbol_table *table);

/* A function according to the unwind table. */
struct unwind_range {
    uint64_t start, end;
};

typedef ARRAY(struct unwind_range) unwind_array;

/* Sorted by start. */
void unwind_ranges(unwind_array *ranges, const struct image *image);

/* Of two symbols for one address, whether `a` is the name that people know it by. */
bool better_alias(const struct symbol_table *table, const Elf64_Sym *a, const Elf64_Sym *b);

#endif
