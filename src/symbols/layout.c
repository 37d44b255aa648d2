#include "symbols/layout.h"

#include <sys/param.h>

#include "base/sort.h"

typedef ARRAY(const struct piece *) piece_stack;

/* Gives the addresses from *done up to `limit` to whichever open piece is on top at each. */
static void cover(struct layout *layout, piece_stack *open, uint64_t *done, uint64_t limit)
{
    while (open->count && *done < limit) {
        struct piece visible = **array_last(open);
        if (visible.end <= limit)
            open->count--;
        visible.start = *done;
        visible.end = MIN(visible.end, limit);
        if (visible.start < visible.end) {
            array_push(&layout->pieces, visible);
            *done = visible.end;
        }
    }
    *done = limit;
}

void layout_flatten(struct layout *layout, const piece_array *pieces)
{
    piece_stack open = {0};
    uint64_t done = 0;
    array_reserve(&layout->pieces, pieces->count);
    array_each (piece, pieces) {
        cover(layout, &open, &done, piece->start);
        array_push(&open, piece);
    }
    cover(layout, &open, &done, UINT64_MAX);
    array_free(&open);
}

void layout_fill_gaps(struct layout *layout, const piece_array *fillers)
{
    piece_array *pieces = &layout->pieces;
    piece_array added = {0};
    array_each (filler, fillers) {
        if (added.count && array_last(&added)->start == filler->start)
            continue;
        if (added.count)
            array_last(&added)->end = MIN(array_last(&added)->end, filler->start);
        array_push(&added, *filler);
    }
    /* Merges from the back, so that nothing is overwritten before it has moved. */
    array_reserve(pieces, added.count);
    size_t old = pieces->count;
    pieces->count += added.count;
    for (size_t place = pieces->count; added.count;) {
        bool old_is_later = old && pieces->items[old - 1].start > array_last(&added)->start;
        pieces->items[--place] = old_is_later ? pieces->items[--old] : added.items[--added.count];
    }
    array_free(&added);
}

/* `before` is how many pieces start at or below the address. */
static struct piece piece_at(const piece_array *pieces, size_t before, uint64_t address)
{
    if (before && address < pieces->items[before - 1].end)
        return pieces->items[before - 1];
    uint64_t start = before ? pieces->items[before - 1].end : 0;
    uint64_t end = before < pieces->count ? pieces->items[before].start : UINT64_MAX;
    return (struct piece){.start = start, .end = end, .entry = start, .kind = PIECE_GAP};
}

struct piece layout_find(const struct layout *layout, uint64_t address)
{
    return piece_at(&layout->pieces, array_count_up_to(&layout->pieces, start, address), address);
}

struct piece layout_find_next(const struct layout *layout, uint64_t address, size_t *hint)
{
    const piece_array *pieces = &layout->pieces;
    if (*hint && pieces->items[*hint - 1].start > address)
        *hint = array_count_up_to(pieces, start, address);
    while (*hint < pieces->count && pieces->items[*hint].start <= address)
        ++*hint;
    return piece_at(pieces, *hint, address);
}

void layout_free(struct layout *layout)
{
    array_free(&layout->pieces);
    arena_free(&layout->arena);
}
