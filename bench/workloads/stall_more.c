/* More kernels for stall.c's method, with the same command line and output. Each runs the same
 * instructions whatever the size, which only sets a mask.
 *
 *   stall_more NAME BYTES OPS
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#include "kernel.h"

#define KERNEL(name)                                                                               \
    KERNEL_ATTRIBUTES                                                                              \
    uint64_t kernel_##name(uint64_t *words, uint64_t count, uint64_t ops)
#define ROW 256

static inline uint64_t scramble(uint64_t x)
{
    x *= UINT64_C(0xd6e8feb86659fd93);
    x ^= x >> 32;
    x *= UINT64_C(0xd6e8feb86659fd93);
    return x ^ x >> 32;
}

/* One op stores a word. */
KERNEL(fill)
{
    for (uint64_t i = 0; i < ops; i += ROW) {
        uint64_t *row = words + (i & (count - 1));

        for (uint64_t k = 0; k < ROW; k++)
            row[k] = i + k;
    }
    return words[0];
}

/* One op copies a word from one half to the other. */
KERNEL(copy)
{
    for (uint64_t i = 0; i < ops; i += ROW) {
        uint64_t *from = words + (i & (count / 2 - 1)), *to = from + count / 2;

        for (uint64_t k = 0; k < ROW; k++)
            to[k] = from[k] + 1;
    }
    return words[count - 1];
}

/* One op reads two quarters and writes a third. */
KERNEL(triad)
{
    for (uint64_t i = 0; i < ops; i += ROW) {
        uint64_t *a = words + (i & (count / 4 - 1)), *b = a + count / 4, *c = b + count / 4;

        for (uint64_t k = 0; k < ROW; k++)
            a[k] = b[k] + 3 * c[k];
    }
    return words[0];
}

/* One op adds to a random word, as a histogram does. */
KERNEL(update)
{
    for (uint64_t i = 0; i < ops; i++)
        words[scramble(i) & (count - 1)] += i;
    return words[0];
}

/* One op reads a word in order, into a serial hash that leaves time for the next. */
KERNEL(hash)
{
    uint64_t hash = 0;

    for (uint64_t i = 0; i < ops; i++)
        hash = (hash ^ words[i & (count - 1)]) * UINT64_C(0x100000001b3);
    return hash;
}

/* One op reads a random word, and then takes a branch that cannot be predicted. */
KERNEL(branchy)
{
    uint64_t sum = 0;

    for (uint64_t i = 0; i < ops; i++) {
        uint64_t random = scramble(i);

        if ((words[random & (count - 1)] ^ random) >> 63) {
            sum = scramble(sum + i);
            __asm__ volatile("");
        }
    }
    return sum;
}

/* One op follows one of four independent chains. */
KERNEL(chains)
{
    uint64_t a = 1, b = 2, c = 3, d = 4;

    for (uint64_t i = 0; i < ops; i += 4) {
        a = scramble(words[a & (count - 1)] + i);
        b = scramble(words[b & (count - 1)] + i + 1);
        c = scramble(words[c & (count - 1)] + i + 2);
        d = scramble(words[d & (count - 1)] + i + 3);
    }
    return a ^ b ^ c ^ d;
}

/* One op reads a word from every seventeenth line, as a walk down a column does. */
KERNEL(stride)
{
    uint64_t sum = 0;

    for (uint64_t i = 0; i < ops; i++)
        sum += words[i * 17 * 8 & (count - 1)];
    return sum;
}

/* One op stores a random word. */
KERNEL(scatter)
{
    for (uint64_t i = 0; i < ops; i++)
        words[scramble(i) & (count - 1)] = i;
    return words[0];
}

/* One op divides by a random word, in a chain that the next address does not wait for. */
KERNEL(divide)
{
    double x = 1;

    for (uint64_t i = 0; i < ops; i++)
        x = x / (double)(int64_t)(words[scramble(i) & (count - 1)] | 1) + 1;
    return (uint64_t)x;
}

/* One op averages three neighbours into the other half. */
KERNEL(stencil)
{
    for (uint64_t i = 0; i < ops; i += ROW) {
        uint64_t *from = words + (i & (count / 2 - 1)), *to = from + count / 2;

        for (uint64_t k = 1; k + 1 < ROW; k++)
            to[k] = (from[k - 1] + from[k] + from[k + 1]) / 3;
    }
    return words[count - 2];
}

static const struct kernel {
    const char *name;
    uint64_t (*run)(uint64_t *words, uint64_t count, uint64_t ops);
} kernels[] = {
    {"fill", kernel_fill},     {"copy", kernel_copy},       {"triad", kernel_triad},
    {"update", kernel_update}, {"hash", kernel_hash},       {"branchy", kernel_branchy},
    {"chains", kernel_chains}, {"stride", kernel_stride},   {"scatter", kernel_scatter},
    {"divide", kernel_divide}, {"stencil", kernel_stencil}, {NULL, NULL},
};

static double seconds_on(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

int main(int argc, char **argv)
{
    const struct kernel *kernel = kernels;
    uint64_t bytes = argc == 4 ? strtoull(argv[2], NULL, 10) : 0;

    while (bytes && kernel->name && strcmp(kernel->name, argv[1]) != 0)
        kernel++;
    if (!kernel->name || bytes < 16384 || (bytes & (bytes - 1))) {
        fputs("usage: stall_more NAME BYTES OPS   (BYTES: a power of two, from 16384)\n", stderr);
        return 2;
    }
    uint64_t *words = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (words == MAP_FAILED) {
        perror("mmap");
        return 1;
    }
    madvise(words, bytes, MADV_NOHUGEPAGE);
    for (uint64_t i = 0; i < bytes / 8; i++)
        words[i] = i;

    double cpu = seconds_on(CLOCK_THREAD_CPUTIME_ID), wall = seconds_on(CLOCK_MONOTONIC);
    uint64_t checksum = kernel->run(words, bytes / 8, strtoull(argv[3], NULL, 10));
    wall = seconds_on(CLOCK_MONOTONIC) - wall;
    cpu = seconds_on(CLOCK_THREAD_CPUTIME_ID) - cpu;
    printf("%s seconds=%.6f cpu=%.6f checksum=%016llx\n", kernel->name, wall, cpu,
           (unsigned long long)checksum);
    return 0;
}
