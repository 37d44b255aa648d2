/* Everyday C, small enough to single-step. */
#include <setjmp.h>
#include <sys/auxv.h>
#include <time.h>

#include "cases.h"

static void leaves(void)
{
    printf("%ld\n", call_leaf(size_or(5000)));
}

COUNTED static int compare(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static void sorting(void)
{
    int numbers[60];
    char text[64];

    for (int i = 0; i < 60; i++)
        numbers[i] = i * 7919 % 101;
    qsort(numbers, LENGTH(numbers), sizeof *numbers, compare);
    snprintf(text, sizeof text, "%d %d %.3f", numbers[0], numbers[59], strtod("2.71828", NULL));
    puts(text);
}

COUNTED static long fibonacci(long n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

static void recursion(void)
{
    printf("%ld\n", fibonacci(size_or(12)));
}

static jmp_buf escape;

COUNTED static long descend(long depth)
{
    if (depth == 0)
        longjmp(escape, 1);
    return depth < 0 ? 0 : leaf(descend(depth - 1));
}

static void long_jumps(void)
{
    static long landings;

    while (landings < size_or(3000)) {
        if (setjmp(escape) == 0)
            descend(4);
        landings++;
    }
    printf("%ld\n", landings);
}

static void clock_reads(void)
{
    struct timespec earlier = {0}, now;

    for (int i = 0; i < 3000; i++) {
        CHECK(clock_gettime(CLOCK_MONOTONIC, &now) == 0 && now.tv_sec >= earlier.tv_sec);
        earlier = now;
    }
    puts("monotonic");
}

static __thread volatile long thread_local_value = 42;

static void start_up_state(void)
{
    extern char _start[];

    printf("entry %d\n", getauxval(AT_ENTRY) == (uintptr_t)_start);
    printf("headers %lu, page %lu\n", getauxval(AT_PHNUM), getauxval(AT_PAGESZ));
    printf("loader %d, vdso %d\n", getauxval(AT_BASE) != 0, getauxval(AT_SYSINFO_EHDR) != 0);
    printf("random %d, secure %lu\n", getauxval(AT_RANDOM) != 0, getauxval(AT_SECURE));
    printf("file %s, thread-local %ld\n", (char *)getauxval(AT_EXECFN), thread_local_value);
    for (char **word = arguments; *word; word++)
        printf("[%s]\n", *word);
}

static void crash(void)
{
    call_leaf(5000);
    abort();
}

MAIN(CASE(leaves), CASE(sorting), CASE(recursion), CASE(long_jumps), CASE(clock_reads),
     CASE(start_up_state), CASE(crash))
