#include "base/alloc.h"

#include <malloc.h>
#include <stdalign.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    ARENA_BLOCK_SIZE = 64 * 1024
};

struct arena_block {
    struct arena_block *older;
    char bytes[];
};

static void *checked(void *memory)
{
    if (!memory) {
        fputs("tare: out of memory; free some, or raise the limit (ulimit -v)\n", stderr);
        exit(125);
    }
    return memory;
}

void *xmalloc(size_t size)
{
    return checked(malloc(size ? size : 1));
}

void *xcalloc(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size));
}

void *xreallocarray(void *memory, size_t count, size_t size)
{
    return checked(reallocarray(memory, count ? count : 1, size));
}

char *xstrdup(const char *text)
{
    return checked(strdup(text));
}

char *xvasprintf(const char *format, va_list arguments)
{
    char *text = NULL;
    return checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    return text;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    size = (size + alignof(void *) - 1) & ~(alignof(void *) - 1);
    if (!arena->newest || size > arena->size - arena->used) {
        arena->size = size > ARENA_BLOCK_SIZE ? size : ARENA_BLOCK_SIZE;
        struct arena_block *block = xmalloc(sizeof *block + arena->size);
        block->older = arena->newest;
        arena->newest = block;
        arena->used = 0;
    }
    void *memory = arena->newest->bytes + arena->used;
    arena->used += size;
    return memory;
}

char *arena_text(struct arena *arena, const char *text, size_t length)
{
    char *copy = arena_alloc(arena, length + 1);
    if (length)
        memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return arena_text(arena, text, strlen(text));
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    char *copy = arena_strdup(arena, text);
    free(text);
    return copy;
}

void arena_free(struct arena *arena)
{
    while (arena->newest) {
        struct arena_block *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
    *arena = (struct arena){0};
}

void heap_prepare(size_t size)
{
    const size_t page = 4096, step = 512 << 10, most = 8 << 20;
    static size_t prepared;
    if (size < prepared + step || size > most)
        return;
    mallopt(M_MMAP_THRESHOLD, 2 * (int)most);
    mallopt(M_TRIM_THRESHOLD, 2 * (int)most);
    char *memory = xmalloc(size);
    madvise(memory + -(uintptr_t)memory % page, size - page, MADV_POPULATE_WRITE);
    free(memory);
    prepared = size;
}

void heap_release(void)
{
    malloc_trim(0);
}
