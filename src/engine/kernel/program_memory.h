/* Reads and writes the program's memory as the kernel does: a bad address is an error, not a crash.
 * Call these without the engine's lock. */
#ifndef TARE_ENGINE_PROGRAM_MEMORY_H
#define TARE_ENGINE_PROGRAM_MEMORY_H

#include "engine/core/switch.h"

static inline bool read_program(void *to, uint64_t from, size_t size)
{
    return guarded_copy(to, (const void *)from, size);
}

bool write_program(uint64_t to, const void *from, size_t size);

/* False if it faults or does not fit. */
bool read_program_text(char *to, uint64_t from, size_t size);

/* Lets the kernel write wherever the program may. Returns whether a guard was in the way. */
bool lift_guards(uint64_t start, uint64_t end);

#endif
