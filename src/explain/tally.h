/* The least and greatest count of each of many things, over several runs. Starts as {0}. */
#ifndef TARE_EXPLAIN_TALLY_H
#define TARE_EXPLAIN_TALLY_H

#include "base/map.h"
#include "profile/variation.h"

struct tally {
    struct map numbers; /* from a key to its index plus 1 */
    ARRAY(struct count_range) spreads;
};

void count_range_add(struct count_range *spread, uint64_t count, uint64_t runs);

/* Notes the count that `runs` runs had. Returns the key's index: they go up from 0. */
size_t tally_add(struct tally *tally, uint64_t key, uint64_t count, uint64_t runs);

/* Out of `runs`. Those that did not add to it count as 0. */
struct count_range tally_spread(const struct tally *tally, uint64_t key, uint64_t runs);
uint64_t tally_width(const struct tally *tally, uint64_t key, uint64_t runs);

void tally_free(struct tally *tally);

#endif
