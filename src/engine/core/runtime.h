/* The little that the engine has in place of a C library. It is compiled without vector
 * registers and thread-local storage, so entering it disturbs neither of the program's. */
#ifndef TARE_ENGINE_RUNTIME_H
#define TARE_ENGINE_RUNTIME_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/raw_syscall.h"

#define PAGE_BYTES UINT64_C(4096)
#define HUGE_PAGE_BYTES (UINT64_C(2) << 20)
#define MIB(count) ((uint64_t)(count) << 20)
#define LENGTH_OF(array) (sizeof(array) / sizeof *(array))

static inline uint64_t align_down(uint64_t value, uint64_t alignment)
{
    return value & ~(alignment - 1);
}

static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
    return align_down(value + alignment - 1, alignment);
}

static inline uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline bool same_text(const char *a, const char *b)
{
    return memcmp(a, b, strlen(b) + 1) == 0;
}

/* Knows %s, %d, %ld and %lx. Cuts the text to fit, and returns its length. */
size_t format_list(char *buffer, size_t size, const char *format, va_list arguments);
size_t format_text(char *buffer, size_t size, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* A line on standard error, for TARE_ENGINE_OPTIONS=trace. */
void trace(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Ends the process and has tare report why, in place of a count that would be wrong. */
_Noreturn void give_up(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Address space of the engine's own. It reads as zero, and costs memory only once touched. */
void *reserve_memory(uint64_t size, uint64_t alignment);

/* Zeroed memory that lasts as long as the process. Needs the engine's lock. */
void *allocate_forever(size_t size);

#endif
