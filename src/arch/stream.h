/* Loops that stream through memory as fast as the processor can, at each vector width it has. */
#ifndef TARE_ARCH_STREAM_H
#define TARE_ARCH_STREAM_H

#include <stddef.h>

/* Each array has `bytes`, and is aligned to the widest vector. A loop ignores what it needs not. */
typedef void stream_loop(char *to, const char *from, const char *other, size_t bytes);

struct stream_loops {
    unsigned vector_bytes;
    stream_loop *load;
    stream_loop *store[2], *copy[2], *triad[2]; /* with ordinary stores, then non-temporal ones */
};

/* Those that this processor can run, narrowest first. */
const struct stream_loops *stream_loops_here(size_t *count);

#endif
