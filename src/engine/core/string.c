/* The string functions that the compiler and Zydis call. Most of their work is a few bytes. */
#include "engine/core/runtime.h"

typedef uint64_t __attribute__((aligned(1), may_alias)) any_word;

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
void *memmove(void *to, const void *from, size_t size)
{
    uint8_t *target = to;
    const uint8_t *source = from;

    if ((uintptr_t)target - (uintptr_t)source < size) {
        for (; size >= 8; size -= 8)
            *(any_word *)(target + size - 8) = *(const any_word *)(source + size - 8);
        while (size--)
            target[size] = source[size];
        return to;
    }
    for (; size >= 8; size -= 8, target += 8, source += 8)
        *(any_word *)target = *(const any_word *)source;
    while (size--)
        *target++ = *source++;
    return to;
}

void *memcpy(void *to, const void *from, size_t size)
{
    return memmove(to, from, size);
}

void *memset(void *to, int byte, size_t size)
{
    void *next = to;

    __asm__ volatile("rep stosb" : "+D"(next), "+c"(size) : "a"(byte) : "memory");
    return to;
}

int memcmp(const void *first, const void *second, size_t size)
{
    const uint8_t *a = first;
    const uint8_t *b = second;

    for (; size; size--, a++, b++)
        if (*a != *b)
            return *a - *b;
    return 0;
}

size_t strlen(const char *text)
{
    const char *end = text;

    while (*end)
        end++;
    return (size_t)(end - text);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
