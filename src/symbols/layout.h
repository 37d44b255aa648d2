/* Which function each address of a module belongs to. */
#ifndef TARE_SYMBOLS_LAYOUT_H
#define TARE_SYMBOLS_LAYOUT_H

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"
#include "base/array.h"

enum piece_kind {
    PIECE_SYMBOL,  /* `name` is a symbol, perhaps with a version */
    PIECE_STUB,    /* a PLT entry for the symbol `name` */
    PIECE_LABEL,   /* `name` is to be shown as it is */
    PIECE_UNNAMED, /* known only from the unwind table */
    PIECE_GAP,     /* between known functions */
};

/* A stretch of one function. Most functions have one; a .cold part makes another. */
struct piece {
    uint64_t start, end;
    uint64_t entry; /* of its function: the start of the piece that names it */
    const char *name;
    const char *file; /* for a static function, or NULL */
    enum piece_kind kind;
    bool has_namesake; /* it is static, and another function of the module has its name */
};

typedef ARRAY(struct piece) piece_array;

/* Starts as {0}, in which all addresses are one gap. Names may point into the module's images. */
struct layout {
    piece_array pieces; /* in order, and none overlaps another */
    struct arena arena;
};

/* Lays pieces that are sorted by start over one another: of two, the later is on top. */
void layout_flatten(struct layout *layout, const piece_array *pieces);
/* Adds pieces, sorted by start, that each lie within a gap. Each cuts the one before it short. */
void layout_fill_gaps(struct layout *layout, const piece_array *fillers);
/* The piece that holds an address, which is made up if the address is in a gap. */
struct piece layout_find(const struct layout *layout, uint64_t address);
/* The same, quicker for addresses that mostly rise. `*hint` starts at 0. */
struct piece layout_find_next(const struct layout *layout, uint64_t address, size_t *hint);
void layout_free(struct layout *layout);

#endif
