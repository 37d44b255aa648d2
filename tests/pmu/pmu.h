/* What the tests of a real PMU share. Each is a plain program that exits 0, 1, or 77 to skip. */
#ifndef TARE_TESTS_PMU_H
#define TARE_TESTS_PMU_H

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "counters/core/obstacle.h"

#define CHECK(condition, ...)                                                                      \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            printf("line %d: not so: %s: ", __LINE__, #condition);                                 \
            printf(__VA_ARGS__);                                                                   \
            putchar('\n');                                                                         \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

enum {
    SKIPPED = 77,
    PER_PASS = 2, /* instructions */
};

static struct machine machine;

static __attribute__((noinline)) void loop(uint64_t passes)
{
#ifdef __x86_64__
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(passes)::"cc");
#else
    __asm__ volatile("1: subs %0, %0, 1; b.ne 1b" : "+r"(passes)::"cc");
#endif
}

static inline _Noreturn void skip(const char *why)
{
    printf("skipped: %s\n", why);
    exit(SKIPPED);
}

static inline struct event event_named(const char *name)
{
    struct event event;
    int result = event_lookup(&machine, 0, name, &event);

    CHECK(result == 0, "%s: %s", name, strerror(-result));
    return event;
}

/* Skips without a PMU. Keeps to the first kind of core, which is the one that the tests open. */
static inline void need_pmu(void)
{
    char why[sizeof(struct obstacle)];
    cpu_set_t first = {0};

    machine_detect(&machine);
    struct event event = event_named("instructions");
    int result = counter_probe(&event);
    if (result)
        skip(obstacle_text(why, sizeof why, &machine, &event, result));
    CPU_SET(0, &first);
    if (machine.pmu_count > 1 && sched_setaffinity(0, sizeof first, &first) != 0)
        skip("this hybrid processor's first core is not ours to run on");
}

/* x86 adds an instruction for each interrupt. QEMU's PMU, which calls itself Neoverse N1 and takes
 * a cycle for each instruction, has no such excuse. */
static inline uint64_t allowed_error(uint64_t expected)
{
    struct group group = GROUP_OF_THREAD(0, GROUP_STOPPED);
    struct event instructions = event_named("instructions"), cycles = event_named("cycles");
    struct reading readings[2] = {0};

    if (group_add(&group, &instructions) == 0 && group_add(&group, &cycles) == 0) {
        group_enable(&group);
        loop(100000);
        group_disable(&group);
        group_read(&group, readings);
    }
    group_close(&group);
    return readings[0].count == readings[1].count ? 0 : 100 + expected / 10000;
}

static inline uint64_t distance(uint64_t a, uint64_t b)
{
    return a > b ? a - b : b - a;
}

/* Not inlined, so that every call runs the same instructions around the loop. */
static __attribute__((noinline, unused)) void count_loop(const struct group *group, uint64_t passes,
                                                         struct reading *readings)
{
    struct reading before[GROUP_MOST_EVENTS];

    CHECK(group_read(group, before) == 0, "first read");
    group_enable(group);
    loop(passes);
    group_disable(group);
    CHECK(group_read(group, readings) == 0, "second read");
    for (size_t i = 0; i < group->count; i++)
        readings[i] = reading_since(before[i], readings[i]);
}

#endif
