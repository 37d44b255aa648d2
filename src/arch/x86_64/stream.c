#include <cpuid.h>

#include "arch/stream_template.h"

/* Not the intrinsics, whose header takes longer to compile than the rest of this layer. */
#define PUT_SSE(address, value) __asm__ volatile("movntpd %1, (%0)" ::"r"(address), "x"(value))
#define PUT_AVX(address, value) __asm__ volatile("vmovntpd %1, (%0)" ::"r"(address), "v"(value))

DEFINE_STREAM_LOOPS(16, "sse2", PUT_SSE)
DEFINE_STREAM_LOOPS(32, "avx", PUT_AVX)
DEFINE_STREAM_LOOPS(64, "avx512f", PUT_AVX)

/* Not __builtin_cpu_supports, whose constructor would run cpuid at every start of tare. */
static size_t usable_widths(void)
{
    enum {
        AVX_STATE = 0x06,
        AVX512_STATE = 0xe6
    };
    unsigned a, b, c, d, saved;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !(c & bit_OSXSAVE) || !(c & bit_AVX))
        return 1;
    __asm__("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
    if ((saved & AVX512_STATE) == AVX512_STATE && __get_cpuid_count(7, 0, &a, &b, &c, &d) &&
        b & bit_AVX512F)
        return 3;
    return (saved & AVX_STATE) == AVX_STATE ? 2 : 1;
}

const struct stream_loops *stream_loops_here(size_t *count)
{
    static const struct stream_loops loops[] = {STREAM_LOOPS(16), STREAM_LOOPS(32),
                                                STREAM_LOOPS(64)};
    *count = usable_widths();
    return loops;
}
