#include "explain/tally.h"

void count_range_add(struct count_range *spread, uint64_t count, uint64_t runs)
{
    if (!spread->runs || count < spread->min)
        spread->min = count;
    if (count > spread->max)
        spread->max = count;
    spread->runs += runs;
}

size_t tally_add(struct tally *tally, uint64_t key, uint64_t count, uint64_t runs)
{
    uint64_t *number = map_put(&tally->numbers, key);
    if (!*number) {
        array_push(&tally->spreads, (struct count_range){0});
        *number = tally->spreads.count;
    }
    count_range_add(&tally->spreads.items[*number - 1], count, runs);
    return *number - 1;
}

struct count_range tally_spread(const struct tally *tally, uint64_t key, uint64_t runs)
{
    const uint64_t *number = map_get(&tally->numbers, key);
    struct count_range spread =
        number ? tally->spreads.items[*number - 1] : (struct count_range){0};
    if (spread.runs < runs)
        count_range_add(&spread, 0, runs - spread.runs);
    return spread;
}

uint64_t tally_width(const struct tally *tally, uint64_t key, uint64_t runs)
{
    struct count_range spread = tally_spread(tally, key, runs);
    return spread.max - spread.min;
}

void tally_free(struct tally *tally)
{
    map_free(&tally->numbers);
    array_free(&tally->spreads);
}
