/* usage: phases chase|stream|compute|all  Each phase takes about 0.2 s; "all" computes, then
 * chases. It copies its standard input to its standard output first. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PHASE __attribute__((noinline)) static uint64_t
#define LINES (UINT64_C(1) << 22)

static struct line {
    uint64_t next, rest[7];
} * lines;

PHASE compute(void)
{
    uint64_t x = 1;
    for (uint64_t i = 0; i < 100000000; i++)
        x = (x ^ x >> 29) * UINT64_C(0x9e3779b97f4a7c15) + i;
    return x;
}

PHASE chase(uint64_t at)
{
    for (int i = 0; i < 1500000; i++)
        at = lines[at].next;
    return at;
}

PHASE stream(void)
{
    uint64_t sum = 0;
    for (uint64_t i = 0; i < 8 * LINES; i++)
        sum += lines[i % LINES].next;
    return sum;
}

static void link_lines(void)
{
    lines = aligned_alloc(sizeof *lines, LINES * sizeof *lines);
    if (!lines)
        abort();
    for (uint64_t i = 0; i < LINES; i++)
        lines[i].next = (i * 1664525 + 1013904223) % LINES;
}

int main(int argc, char **argv)
{
    for (int c; (c = getchar()) != EOF;)
        putchar(c);
    const char *phase = argc > 1 ? argv[1] : "all";
    volatile uint64_t result = 0;
    if (strcmp(phase, "compute") == 0 || strcmp(phase, "all") == 0)
        result += compute();
    if (strcmp(phase, "compute") != 0) {
        link_lines();
        result += strcmp(phase, "stream") == 0 ? stream() : chase(0);
    }
    /* Alone, it must outweigh the streaming set-up, whose page faults can be slow. */
    for (uint64_t start = 1; strcmp(phase, "chase") == 0 && start < 5; start++)
        result += chase(start);
    (void)result;
    return 0;
}
