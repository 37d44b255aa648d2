#include "arch/stream_template.h"

/* The only non-temporal store takes a pair of registers: here, the vector's two halves. */
#define PUT_PAIR(address, value)                                                                   \
    do {                                                                                           \
        vector16 whole = (value);                                                                  \
        __asm__ volatile("stnp %d1, %d2, [%0]" ::"r"(address), "w"(whole[0]), "w"(whole[1]));      \
    } while (0)

DEFINE_STREAM_LOOPS(16, "+simd", PUT_PAIR)

const struct stream_loops *stream_loops_here(size_t *count)
{
    static const struct stream_loops loops[] = {STREAM_LOOPS(16)};
    *count = 1;
    return loops;
}
