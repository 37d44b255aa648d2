#include "collect/memory_pace.h"

#include <sched.h>
#include <signal.h>
#include <sys/param.h>

#include "base/clock.h"

#define CHAIN_LENGTH 8192
#define NOP_ROUNDS 512
#define FIRST_PERIOD_NS 4000000U
#define MOST_PACES 4096U

static double per_second_since(uint64_t start, double count)
{
    return count * NS_PER_SECOND / (double)(monotonic_ns() + 1 - start);
}

/* An addition takes one cycle on every processor, so a chain of them times the clock. */
static double count_cycles(void)
{
    uint64_t start = monotonic_ns(), sum = start;

#pragma GCC unroll 16
    for (int link = 0; link < CHAIN_LENGTH; link++) {
        sum += start;
        __asm__ volatile("" : "+r"(sum));
    }
    return per_second_since(start, CHAIN_LENGTH);
}

/* With the loop's own instructions, a round takes 64 slots. */
static double count_slots(void)
{
    uint64_t start = monotonic_ns();

    for (int round = 0; round < NOP_ROUNDS; round++)
        __asm__ volatile(".rept 63\nnop\n.endr");
    return per_second_since(start, 64 * NOP_ROUNDS);
}

/* Aligned, so that the loop lies in one line of code. */
__attribute__((noinline, aligned(64))) static void loop_emptily(void)
{
#pragma GCC unroll 1
    for (int turn = 0; turn < CHAIN_LENGTH; turn++)
        __asm__ volatile("");
}

static double count_fetches(void)
{
    uint64_t start = monotonic_ns();

    loop_emptily();
    return per_second_since(start, CHAIN_LENGTH);
}

/* Twice, since the first time finds its code cold, and either may be interrupted. */
static struct pace measure_pace(void)
{
    struct pace pace = {.nanoseconds = monotonic_ns()};

    for (int trial = 0; trial < 2; trial++) {
        double cycles = count_cycles(), slots = count_slots(), fetches = count_fetches();

        pace.cycles_per_second = MAX(pace.cycles_per_second, cycles);
        pace.slots_per_second = MAX(pace.slots_per_second, slots);
        pace.fetches_per_second = MAX(pace.fetches_per_second, fetches);
    }
    return pace;
}

static void move_to(int processor)
{
    cpu_set_t only;

    if (processor < 0 || processor >= CPU_SETSIZE)
        return;
    CPU_ZERO(&only);
    CPU_SET((size_t)processor, &only);
    sched_setaffinity(0, sizeof only, &only);
}

static void keep_every_second(pace_array *paces)
{
    paces->count /= 2;
    for (size_t i = 0; i < paces->count; i++)
        paces->items[i] = paces->items[2 * i];
}

static void *follow_program(void *context)
{
    struct pacer *pacer = context;

    for (uint64_t period = FIRST_PERIOD_NS;;) {
        uint64_t until = monotonic_ns() + period;
        struct timespec deadline = {(time_t)(until / NS_PER_SECOND), (long)(until % NS_PER_SECOND)};

        if (sem_clockwait(&pacer->finish, CLOCK_MONOTONIC, &deadline) == 0)
            return NULL;
        move_to(pacer->timeline->processor);
        array_push(pacer->paces, measure_pace());
        if (pacer->paces->count == MOST_PACES) {
            keep_every_second(pacer->paces);
            period *= 2;
        }
    }
}

void pacer_start(struct pacer *pacer, sample_timeline *timeline, pace_array *paces)
{
    sigset_t all, usual;

    timeline->processor = -1;
    *pacer = (struct pacer){.timeline = timeline, .paces = paces};
    /* The thread then never allocates, and so holds no lock when tare forks. */
    array_reserve(paces, MOST_PACES);
    array_push(paces, measure_pace());
    sem_init(&pacer->finish, 0, 0);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    pacer->started = pthread_create(&pacer->thread, NULL, follow_program, pacer) == 0;
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
}

void pacer_stop(struct pacer *pacer)
{
    sem_post(&pacer->finish);
    if (pacer->started)
        pthread_join(pacer->thread, NULL);
    sem_destroy(&pacer->finish);
}
