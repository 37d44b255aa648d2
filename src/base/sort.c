#include "base/sort.h"

#include <stdbool.h>
#include <stdlib.h>

#include "base/alloc.h"

enum {
    DIGIT_BITS = 11,
    DIGITS = 1 << DIGIT_BITS
};

/* Items can be large, so half a key at a time is sorted with an index, and each item moves once. */
struct ticket {
    uint32_t key, index;
};

static void sort_digit(const struct ticket *from, struct ticket *to, size_t count, unsigned shift)
{
    uint32_t places[DIGITS] = {0};
    for (size_t i = 0; i < count; i++)
        places[(from[i].key >> shift) % DIGITS]++;
    uint32_t place = 0;
    for (size_t digit = 0; digit < DIGITS; digit++) {
        uint32_t size = places[digit];
        places[digit] = place;
        place += size;
    }
    for (size_t i = 0; i < count; i++)
        to[places[(from[i].key >> shift) % DIGITS]++] = from[i];
}

/* Puts the item that ticket i names in place i, one cycle of the permutation at a time. */
static void permute(char *items, size_t count, size_t item_size, struct ticket *tickets)
{
    char *held = xmalloc(item_size);
    for (uint32_t first = 0; first < count; first++) {
        if (tickets[first].index == first)
            continue;
        memcpy(held, items + first * item_size, item_size);
        for (uint32_t place = first;;) {
            uint32_t source = tickets[place].index;
            tickets[place].index = place;
            memcpy(items + place * item_size, source == first ? held : items + source * item_size,
                   item_size);
            if (source == first)
                break;
            place = source;
        }
    }
    free(held);
}

void sort_by_key(void *items, size_t count, size_t item_size, size_t key_offset)
{
    uint64_t varying = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        uint64_t previous = key_at(items, i - 1, item_size, key_offset);
        uint64_t key = key_at(items, i, item_size, key_offset);
        varying |= previous ^ key;
        sorted &= previous <= key;
    }
    if (sorted)
        return;

    struct ticket *memory = xcalloc(2 * count, sizeof *memory);
    struct ticket *tickets = memory;
    struct ticket *spare = memory + count;
    for (uint32_t i = 0; i < count; i++)
        tickets[i].index = i;
    for (unsigned half = 0; half < 64 && varying >> half; half += 32) {
        for (size_t i = 0; i < count; i++)
            tickets[i].key =
                (uint32_t)(key_at(items, tickets[i].index, item_size, key_offset) >> half);
        for (unsigned shift = 0; shift < 32; shift += DIGIT_BITS) {
            if (((uint32_t)(varying >> half) >> shift) % DIGITS == 0)
                continue;
            sort_digit(tickets, spare, count, shift);
            struct ticket *result = spare;
            spare = tickets;
            tickets = result;
        }
    }
    permute(items, count, item_size, tickets);
    free(memory);
}
