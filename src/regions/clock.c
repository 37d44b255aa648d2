#include "regions/clock.h"

#include <errno.h>
#include <string.h>

#include "regions/system.h"

struct clock region_clock;

uint64_t clock_read(clockid_t id)
{
    struct timespec now = {0};
    int saved = errno;
    clock_gettime(id, &now);
    errno = saved;
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void clock_sleep(long nanoseconds)
{
    /* Signals that come fast enough would keep a sleep from ever ending. */
    struct timespec left = {.tv_nsec = nanoseconds};
    for (int tries = 0; tries < 100 && nanosleep(&left, &left) != 0; tries++)
        continue;
}

#ifdef __x86_64__
#include <cpuid.h>

/* Hypervisors often hide the invariant bit; the kernel's own choice is as good a sign. */
static bool ticks_are_steady(void)
{
    enum {
        INVARIANT_TSC = 1 << 8
    };
    char source[16];
    read_small_file("/sys/devices/system/clocksource/clocksource0/current_clocksource", source,
                    sizeof source);
    unsigned a, b, c, d;
    return strcmp(source, "tsc\n") == 0 ||
           (__get_cpuid(0x80000007, &a, &b, &c, &d) && d & INVARIANT_TSC);
}
#else
static bool ticks_are_steady(void)
{
    return true;
}
#endif

struct instant {
    uint64_t ticks, nanoseconds;
};

/* The tightest of several tries, since any one may be interrupted. */
static struct instant read_both_clocks(void)
{
    struct instant best = {0};
    uint64_t tightest = UINT64_MAX;
    for (int i = 0; i < 8; i++) {
        uint64_t before = processor_ticks();
        uint64_t nanoseconds = clock_read(CLOCK_MONOTONIC_RAW);
        uint64_t width = processor_ticks() - before;
        if (width < tightest) {
            tightest = width;
            best = (struct instant){before + width / 2, nanoseconds};
        }
    }
    return best;
}

/* It sleeps rather than spins, so that the program's own instruction count does not vary. */
static uint64_t measure_scale(void)
{
    struct instant first = read_both_clocks();
    clock_sleep(1000000);
    struct instant last = read_both_clocks();
    if (last.ticks <= first.ticks)
        return 0;
    return (uint64_t)(((unsigned __int128)(last.nanoseconds - first.nanoseconds) << 32) /
                      (last.ticks - first.ticks));
}

void clock_start(void)
{
    if (region_clock.scale)
        return;
    uint64_t scale = ticks_are_steady() ? measure_scale() : 0;
    region_clock.by_processor = scale != 0;
    region_clock.scale = scale ? scale : 1ULL << 32;
}
