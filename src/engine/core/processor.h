/* What this processor can do, as far as the engine cares. */
#ifndef TARE_ENGINE_PROCESSOR_H
#define TARE_ENGINE_PROCESSOR_H

#include "engine/core/runtime.h"

struct processor {
    bool xsave;
    bool fsgsbase;
    bool fast_loop; /* `loop` is as cheap as any other branch, as on AMD */
};

extern struct processor processor;

void processor_probe(uint64_t hwcap2, bool baseline);

/* The state needs 64-byte alignment, and a zeroed header. With no features it uses fxsave. */
void save_vector_state(void *state, uint64_t features);
bool restore_vector_state(const void *state, uint64_t features);

uint64_t read_fs_base(void);
void write_fs_base(uint64_t base);

#endif
