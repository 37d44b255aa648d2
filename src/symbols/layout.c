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

struct piece layout_find(const struct layout *layout, uint64_t address)
{
    const piece_array *pieces = &layout->pieces;
    size_t before = array_count_up_to(pieces, start, address);
    if (before && address < pieces->items[before - 1].end)
        return pieces->items[before - 1];
    uint64_t start = before ? pieces->items[before - 1].end : 0;
    uint64_t end = before < pieces->count ? pieces->items[before].start : UINT64_MAX;
    return (struct piece){.start = start, .end = end, .entry = start, .kind = PIECE_GAP};
}

void layout_free(struct layout *layout)
{
    array_free(&layout->pieces);
    arena_free(&layout->arena);
}
