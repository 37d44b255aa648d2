/* Exclusive loads and stores that race, fault, or cannot be stepped. */
#include "../cases.h"

#define THREADS 3

static long total, guarded;
static int lock, started;

/* In assembly, since on newer processors the compiler's own atomics are single instructions. */
COUNTED static void add_one(long *cell)
{
    __asm__ volatile("1: ldxr x9, %0; add x9, x9, 1; stxr w10, x9, %0; cbnz w10, 1b"
                     : "+Q"(*cell)::"x9", "x10");
}

COUNTED static void add_by_swapping(long *cell)
{
    __asm__ volatile("1: ldr x9, %0; add x10, x9, 1\n"
                     "2: ldaxr x11, %0; cmp x11, x9; b.ne 1b; stlxr w11, x10, %0; cbnz w11, 2b"
                     : "+Q"(*cell)::"x9", "x10", "x11", "cc");
}

COUNTED static void add_under_lock(void)
{
    __asm__ volatile("1: ldaxr w9, %0; cbnz w9, 1b; stxr w9, %w1, %0; cbnz w9, 1b"
                     : "+Q"(lock)
                     : "r"(1)
                     : "x9", "memory");
    guarded++;
    __atomic_store_n(&lock, 0, __ATOMIC_RELEASE);
}

static void *add_all_ways(void *unused)
{
    __atomic_add_fetch(&started, 1, __ATOMIC_RELAXED);
    while (__atomic_load_n(&started, __ATOMIC_RELAXED) < THREADS)
        continue;
    for (long left = size_or(100); left > 0; left--) {
        add_one(&total);
        add_by_swapping(&total);
        add_under_lock();
    }
    return unused;
}

static void racing(void)
{
    pthread_t threads[THREADS];

    for (size_t i = 0; i < LENGTH(threads); i++)
        threads[i] = start_thread(add_all_ways, NULL);
    for (size_t i = 0; i < LENGTH(threads); i++)
        join(threads[i]);
    printf("%ld %ld\n", total, guarded);
}

static void allow_writes(int number, siginfo_t *info, void *context)
{
    (void)number, (void)context;
    CHECK(mprotect(info->si_addr, PAGE, PROT_READ | PROT_WRITE) == 0);
    total++;
}

static void faulting(void)
{
    long *cell = map_pages(1, PROT_READ);

    handle(SIGSEGV, allow_writes, 0);
    add_one(cell);
    printf("%ld after %ld fault\n", *cell, total);
}

/* The architecture does not promise that this ever succeeds, but processors let it. */
static void store_between(void)
{
    long *other = map_pages(1, PROT_READ | PROT_WRITE);

    __asm__ volatile("1: ldxr x9, %0; add x9, x9, 1; str x9, %1; stxr w10, x9, %0; cbnz w10, 1b"
                     : "+Q"(total), "=Q"(*other)::"x9", "x10");
    printf("%ld\n", total);
}

MAIN(CASE(racing), CASE(faulting), CASE(store_between))
