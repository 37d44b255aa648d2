/* libtare-alloc: counts each thread's allocations, and passes them on to the next allocator in the
 * search order. It hands out no memory of its own, so free and delete need no wrapper. */
#include "regions/alloc/allocations.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdlib.h>

static __thread __attribute__((tls_model("initial-exec"))) struct {
    struct allocations totals;
    volatile bool searching;
} self;

const struct allocations *tare_thread_allocations(void)
{
    return &self.totals;
}

/* A plugin's C++ library is out of the search order if its host is written in C. */
static void *find_in_plugins(const char *symbol)
{
    static const char *const libraries[] = {"libstdc++.so.6", "libc++.so.1"};
    void *found = NULL;
    for (size_t i = 0; !found && i < sizeof libraries / sizeof *libraries; i++) {
        void *library = dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD);
        found = library ? dlsym(library, symbol) : NULL;
    }
    return found;
}

/* Some versions of dlsym allocate, and do without if that fails. */
static void *find_next(void **cached, const char *symbol)
{
    void *next = __atomic_load_n(cached, __ATOMIC_RELAXED);
    if (next || (self.searching && symbol[0] != '_'))
        return next;
    struct allocations before = self.totals;
    int saved = errno;
    self.searching = symbol[0] != '_';
    next = dlsym(RTLD_NEXT, symbol);
    self.searching = false;
    if (!next && symbol[0] == '_')
        next = find_in_plugins(symbol);
    __atomic_store_n(cached, next, __ATOMIC_RELAXED);
    errno = saved;
    self.totals = before;
    return next;
}

/* Sets rather than adds: the next allocator may have called back, as operator new calls malloc. */
static void count(struct allocations before, bool allocated, size_t bytes)
{
    self.totals.count = before.count + allocated;
    self.totals.bytes = before.bytes + (allocated ? bytes : 0);
}

/* NOLINTBEGIN(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name) */
#define WRAP(name, parameters, arguments, bytes, otherwise)                                        \
    void *name parameters                                                                          \
    {                                                                                              \
        static void *cached;                                                                       \
        void *(*next)parameters = find_next(&cached, #name);                                       \
        struct allocations before = self.totals;                                                   \
        void *memory = next ? next arguments : otherwise;                                          \
        count(before, memory, bytes);                                                              \
        return memory;                                                                             \
    }

WRAP(malloc, (size_t size), (size), size, NULL)
WRAP(calloc, (size_t items, size_t size), (items, size), (items * size), NULL)
WRAP(realloc, (void *old, size_t size), (old, size), size, NULL)
WRAP(aligned_alloc, (size_t alignment, size_t size), (alignment, size), size, NULL)
WRAP(memalign, (size_t alignment, size_t size), (alignment, size), size, NULL)
WRAP(valloc, (size_t size), (size), size, NULL)
WRAP(pvalloc, (size_t size), (size), size, NULL)

int posix_memalign(void **memory, size_t alignment, size_t size)
{
    static void *cached;
    int (*next)(void **, size_t, size_t) = find_next(&cached, "posix_memalign");
    struct allocations before = self.totals;
    int error = next ? next(memory, alignment, size) : ENOMEM;
    count(before, error == 0, size);
    return error;
}

/* For a plugin with a C++ library of its own inside, whose operator delete calls free. */
static void *plain_new(size_t size, size_t alignment, bool may_fail)
{
    void *memory = alignment ? memalign(alignment, size) : malloc(size);
    if (!memory && !may_fail)
        abort();
    return memory;
}

/* Operators new and new[], by their linker names: jemalloc's and tcmalloc's do not call malloc. */
#define WRAP_NEW(name)                                                                             \
    WRAP(name, (size_t size), (size), size, plain_new(size, 0, false))                             \
    WRAP(name##RKSt9nothrow_t, (size_t size, const void *tag), (size, tag), size,                  \
         plain_new(size, 0, true))                                                                 \
    WRAP(name##St11align_val_t, (size_t size, size_t alignment), (size, alignment), size,          \
         plain_new(size, alignment, false))                                                        \
    WRAP(name##St11align_val_tRKSt9nothrow_t, (size_t size, size_t alignment, const void *tag),    \
         (size, alignment, tag), size, plain_new(size, alignment, true))

WRAP_NEW(_Znwm)
WRAP_NEW(_Znam)
/* NOLINTEND(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name) */
