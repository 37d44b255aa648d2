/* Allocation that never returns NULL: it ends tare with one line and status 125 instead. */
#ifndef TARE_BASE_ALLOC_H
#define TARE_BASE_ALLOC_H

#include <stdarg.h>
#include <stddef.h>

/* libiberty, which we link for its demanglers, has symbols of these names. */
#define ALLOCATOR(name) __asm__("tare_" #name) __attribute__((returns_nonnull))

void *xmalloc(size_t size) ALLOCATOR(xmalloc);
void *xcalloc(size_t count, size_t size) ALLOCATOR(xcalloc);
void *xreallocarray(void *memory, size_t count, size_t size) ALLOCATOR(xreallocarray);
char *xstrdup(const char *text) ALLOCATOR(xstrdup);
char *xasprintf(const char *format, ...) ALLOCATOR(xasprintf) __attribute__((format(printf, 1, 2)));
char *xvasprintf(const char *format, va_list arguments) ALLOCATOR(xvasprintf)
    __attribute__((format(printf, 1, 0)));

/* Takes the page faults for this much future allocation now, while there is time to spare. */
void heap_prepare(size_t size);
/* Gives all free memory back to the system. */
void heap_release(void);

/* Many small pieces that are freed together. Starts as {0}. */
struct arena {
    struct arena_block *newest;
    size_t used, size;
};

void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));
/* Copies `length` bytes and ends them with a NUL. */
char *arena_text(struct arena *arena, const char *text, size_t length);
char *arena_strdup(struct arena *arena, const char *text);
char *arena_printf(struct arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void arena_free(struct arena *arena);

#endif
