/* usage: markers rdtsc|tare|nested|papi THREADS  Prints the nanoseconds of a begin and end pair. */
#include <papi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <tare.h>

enum {
    ROUNDS = 50,
    PAIRS = 2000
};

static const char *kind;

static void run_pairs(void)
{
    struct tare_region *region = tare_region_get("pair");
    if (strcmp(kind, "papi") == 0) {
        for (int i = 0; i < PAIRS; i++)
            if (PAPI_hl_region_begin("pair") != PAPI_OK || PAPI_hl_region_end("pair") != PAPI_OK)
                exit(3);
    } else if (strcmp(kind, "rdtsc") == 0) {
        for (int i = 0; i < 2 * PAIRS; i++)
#ifdef __x86_64__
            __asm__ volatile("rdtsc" ::: "rax", "rdx");
#else
            __asm__ volatile("isb; mrs x0, cntvct_el0" ::: "x0");
#endif
    } else {
        for (int i = 0; i < PAIRS; i++) {
            tare_begin(region);
            tare_end(region);
        }
    }
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The median round, not the best: on two threads, the best might be one that ran alone. */
static void *measure(void *barrier)
{
    double rounds[ROUNDS];
    if (strcmp(kind, "nested") == 0)
        tare_begin(tare_region_get("parent"));
    run_pairs();
    pthread_barrier_wait(barrier);
    for (int i = 0; i < ROUNDS; i++) {
        double start = now();
        run_pairs();
        rounds[i] = (now() - start) / PAIRS;
    }
    qsort(rounds, ROUNDS, sizeof *rounds, ascending);
    printf("pair %f\n", rounds[ROUNDS / 2]);
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    kind = argv[1];
    pthread_barrier_t barrier;
    pthread_t other;
    unsigned threads = argv[2][0] == '2' ? 2 : 1;
    pthread_barrier_init(&barrier, NULL, threads);
    if (threads == 2 && pthread_create(&other, NULL, measure, &barrier) != 0)
        return 1;
    measure(&barrier);
    return threads == 2 && pthread_join(other, NULL);
}
