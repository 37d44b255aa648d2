/* Regions of known length, for tare count. A case's size is the number of passes of their loops. */
#include <tare.h>

#include "cases.h"
#include "known_loop.h"

/* In assembly, so that nothing but the markers' own arguments and calls is between them. */
#define MARK(marker, region) "mov %[" #region "], %%rdi; call *" #marker "@GOTPCREL(%%rip);"
#define LOOP "mov %[passes], %%rcx; 1: dec %%rcx; jnz 1b;"

COUNTED static void mark(struct tare_region *const *regions, uint64_t passes)
{
    /* clang-format off */
    __asm__ volatile(
        MARK(tare_begin, empty) MARK(tare_end, empty)
        MARK(tare_begin, parent) LOOP
            MARK(tare_begin, loop) LOOP MARK(tare_end, loop)
            MARK(tare_begin, empty) MARK(tare_end, empty)
        MARK(tare_end, parent)
        :
        : [empty] "r"(regions[0]), [loop] "r"(regions[1]), [parent] "r"(regions[2]),
          [passes] "r"(passes)
        : "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "cc", "memory");
    /* clang-format on */
    leaf(0); /* so that the compiler aligns the stack for calls */
    __asm__ volatile("");
}

static void *ten_times(void *unused)
{
    struct tare_region *regions[] = {tare_region_get("empty"), tare_region_get("loop"),
                                     tare_region_get("parent")};

    for (int i = 0; i < 10; i++)
        mark(regions, (uint64_t)size_or(1000));
    return unused;
}

static void nested(void)
{
    ten_times(NULL);
}

static void threads(void)
{
    pthread_t started[4];

    for (size_t i = 0; i < LENGTH(started); i++)
        started[i] = start_thread(ten_times, NULL);
    for (size_t i = 0; i < LENGTH(started); i++)
        join(started[i]);
}

static void in_c(void)
{
    struct tare_region *empty = tare_region_get("empty"), *loop = tare_region_get("loop");

    tare_begin(empty);
    tare_end(empty);
    tare_begin(loop);
    known_loop(1000);
    tare_end(loop);
    __asm__ volatile(""); /* a tail call would bring the epilogue into the region */
}

/* One after another, each ending in its own way. */
static void children(void)
{
    nested();
    for (int i = 0; i < 60; i++) {
        pid_t child = fork();

        if (child == 0) {
            nested();
            if (i % 3 == 0)
                abort();
            if (i % 3 == 1)
                execlp("true", "true", NULL);
            _exit(0);
        }
        reap(child);
    }
}

/* All alive at once. */
static void crowd(void)
{
    int ready[2], gate[2];
    char byte;

    CHECK(pipe(ready) == 0 && pipe(gate) == 0);
    for (int i = 0; i < 40; i++) {
        if (fork() == 0) {
            nested();
            close(gate[1]);
            _exit(write(ready[1], "", 1) != 1 || read(gate[0], &byte, 1) != 0);
        }
        CHECK(read(ready[0], &byte, 1) == 1);
    }
    usleep(200000);
    close(gate[1]);
    while (wait(NULL) > 0)
        continue;
}

static void killed(void)
{
    nested();
    raise(SIGKILL);
}

MAIN(CASE(nested), CASE(threads), CASE(in_c), CASE(children), CASE(crowd), CASE(killed))
