/* usage: sampled MODE [MILLIONS]. Spends three parts of its time in heavy, and one in light. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define ROUNDS 20

/* A chain of multiplications takes the same time wherever it lies. */
#define WORKER(name, multiplier)                                                                   \
    __attribute__((noinline)) void name(long steps)                                                \
    {                                                                                              \
        for (unsigned long x = 1; steps--; x *= x + (multiplier))                                  \
            __asm__ volatile("" : "+r"(x));                                                        \
    }
WORKER(heavy, 3)
WORKER(light, 5)

static long steps;

__attribute__((noinline)) void touch_pages(void)
{
    size_t size = 64 << 20;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, size, MADV_NOHUGEPAGE);
    for (size_t offset = 0; offset < size; offset += 4096)
        memory[offset] = 1;
}

static void *run_heavy(void *unused)
{
    heavy(3 * steps);
    return unused;
}

static void run_both(long heavy_parts, long light_parts)
{
    for (int round = 0; round < ROUNDS; round++) {
        heavy(heavy_parts * steps / ROUNDS);
        light(light_parts * steps / ROUNDS);
    }
}

int main(int argc, char **argv)
{
    const char *mode = argv[1];
    pthread_t thread;

    steps = 1000000 * (argc > 2 ? strtol(argv[2], NULL, 10) : 50);
    if (strcmp(mode, "thread") == 0) {
        pthread_create(&thread, NULL, run_heavy, NULL);
        light(steps);
        pthread_join(thread, NULL);
    } else if (strcmp(mode, "fork") == 0) {
        if (fork() == 0)
            _exit(run_heavy(NULL) != NULL);
        light(steps);
        wait(NULL);
    } else if (strcmp(mode, "exec") == 0) {
        light(steps);
        execl("/proc/self/exe", "sampled", "heavy", argv[2], NULL);
    } else if (strcmp(mode, "serve") == 0) {
        steps = 1L << 50;
        pthread_create(&thread, NULL, run_heavy, NULL);
        puts("ready");
        fflush(stdout);
        return getchar() != EOF;
    } else if (strcmp(mode, "faults") == 0) {
        touch_pages();
    } else if (strcmp(mode, "heavy") == 0) {
        run_heavy(NULL);
    } else if (strcmp(mode, "swapped") == 0) {
        run_both(1, 3);
    } else {
        run_both(3, 1);
    }
    return 0;
}
