/* Writes the loops of stream.h for one vector width. Accesses are volatile, so that the compiler
 * neither drops them nor calls memcpy. */
#ifndef TARE_ARCH_STREAM_TEMPLATE_H
#define TARE_ARCH_STREAM_TEMPLATE_H

#include "arch/stream.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the parameters are types, attributes and statements */
#define STREAM_AT(width, array) (*(const volatile vector##width *)((array) + at))
#define STREAM_PUT(address, value) (*(volatile __typeof__(value) *)(address) = (value))

#define STREAM_LOOP(name, width, features, statement)                                              \
    __attribute__((target(features), no_sanitize("address", "undefined"))) static void             \
        name##width(char *to, const char *from, const char *other, size_t bytes)                   \
    {                                                                                              \
        (void)to, (void)from, (void)other;                                                         \
        _Pragma("GCC unroll 4") for (size_t at = 0; at < bytes; at += width) statement;            \
        __atomic_thread_fence(__ATOMIC_SEQ_CST);                                                   \
    }

/* Never zeros, which some processors do not write back. */
#define STREAM_WRITERS(kind, width, features, put)                                                 \
    STREAM_LOOP(store_##kind, width, features, put(to + at, (vector##width){0} + 1.5))             \
    STREAM_LOOP(copy_##kind, width, features, put(to + at, +STREAM_AT(width, from)))               \
    STREAM_LOOP(triad_##kind, width, features,                                                     \
                put(to + at, STREAM_AT(width, from) + 3.0 * STREAM_AT(width, other)))

#define DEFINE_STREAM_LOOPS(width, features, put_non_temporal)                                     \
    typedef double vector##width __attribute__((vector_size(width), may_alias));                   \
    STREAM_LOOP(load, width, features, (void)STREAM_AT(width, from))                               \
    STREAM_WRITERS(cached, width, features, STREAM_PUT)                                            \
    STREAM_WRITERS(direct, width, features, put_non_temporal)

#define STREAM_LOOPS(width)                                                                        \
    {                                                                                              \
        width, load##width, {store_cached##width, store_direct##width},                            \
            {copy_cached##width, copy_direct##width}, {triad_cached##width, triad_direct##width},  \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
