/* libtare runs seven counters at once, and takes its own instructions off exactly. */
#include <pthread.h>

#include "pmu.h"
#include "tare.h"

static uint64_t slack, events;

static uint64_t instructions(void)
{
    struct tare_values values = {.size = sizeof values};

    CHECK(tare_last(&values) == 0, "no pass");
    events = values.event_count;
    return values.disturbances & ~(uint64_t)TARE_PAGE_FAULT ? UINT64_MAX : values.events[0];
}

/* Each returns the instructions of its outermost pass. The compiler must optimise them, since the
 * rest of what it does for an argument belongs to the region. */
#define SHAPE(name, calls)                                                                         \
    static __attribute__((noinline)) uint64_t name(struct tare_region *region,                     \
                                                   struct tare_pass *pass, uint64_t passes)        \
    {                                                                                              \
        calls;                                                                                     \
        __asm__ volatile("" : "+r"(region), "+r"(pass), "+r"(passes));                             \
        return instructions();                                                                     \
    }

SHAPE(empty, (tare_begin(region), tare_end(region)))
SHAPE(nested, (tare_begin(region), tare_begin(region), tare_end(region), tare_end(region)))
SHAPE(looping, (tare_begin(region), loop(passes), tare_end(region)))
SHAPE(paused, (tare_pass_begin(pass, region), tare_pass_pause(pass), loop(passes),
               tare_pass_resume(pass), tare_pass_end(pass)))

/* A switch in mid-read makes it start again, and count a few instructions more. */
static uint64_t least(uint64_t (*shape)(struct tare_region *, struct tare_pass *, uint64_t),
                      uint64_t passes)
{
    uint64_t found = UINT64_MAX;
    struct tare_pass pass;

    for (int i = 0; i < 20; i++) {
        uint64_t count = shape(tare_region_get("region"), &pass, passes);
        found = count < found ? count : found;
    }
    return found;
}

static void *check_counts(void *unused)
{
    unsigned long found;

    CHECK((found = least(empty, 1)) <= slack, "%lu", found);
    CHECK((found = least(nested, 1)) <= slack, "%lu", found);
    CHECK((found = least(paused, 1000)) <= slack, "%lu", found);
    found = least(looping, 10001) - least(looping, 1);
    CHECK(distance(found, 10000 * PER_PASS) <= slack, "%lu", found);
    /* Beside the loop, there are only its argument, the call and the return. */
    CHECK(distance(found = least(looping, 1), PER_PASS + 3) <= slack, "%lu", found);
    return unused;
}

int main(void)
{
    pthread_t thread;

    need_pmu();
    slack = allowed_error(0);
    /* The emulated PMU has few generic events, but takes any raw one. */
    struct tare_options options = {
        sizeof options, .events = slack ? NULL : "instructions,cycles,r08,r11,r06,r07,r10"};
    CHECK(tare_configure(&options) == 0, "too late");
    check_counts(NULL);
    CHECK(slack || events == 7, "%lu", (unsigned long)events);
    CHECK(pthread_create(&thread, NULL, check_counts, NULL) == 0, "no thread");
    return pthread_join(thread, NULL);
}
