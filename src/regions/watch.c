#include "regions/watch.h"

#include <errno.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "regions/clock.h"
#include "regions/process.h"
#include "regions/system.h"

static enum {
    RING_UNTRIED,
    RING_USELESS,
    RING_WITHOUT_TIME,
    RING_WITH_TIME
} method;

static size_t ring_size(void)
{
    return 2 * (size_t)getpagesize();
}

/* The mapping keeps the event alive, so no descriptor stays open. */
static void *open_ring(void)
{
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_PAGE_FAULTS,
        .sample_period = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
    int fd = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0) {
        count_shortage(errno);
        return NULL;
    }
    void *ring = mmap(NULL, ring_size(), PROT_READ, MAP_SHARED, fd, 0);
    close(fd);
    if (ring != MAP_FAILED)
        return ring;
    count_problem(PROBLEM_NO_LOCKED_MEMORY);
    return NULL;
}

struct sighting watch_ask_kernel(void)
{
    struct rusage usage = {0};
    int saved = errno;
    getrusage(RUSAGE_THREAD, &usage);
    errno = saved;
    return (struct sighting){2 * (uint32_t)(usage.ru_nvcsw + usage.ru_nivcsw),
                             (uint64_t)(usage.ru_minflt + usage.ru_majflt)};
}

/* A thread's event runs only while the thread does, so its running time is CPU time. */
static uint64_t ring_cpu_time(const volatile struct perf_event_mmap_page *ring, uint64_t *ticks)
{
    uint32_t lock;
    uint64_t nanoseconds;
    do {
        lock = ring->lock;
        uint64_t cycles = *ticks = processor_ticks();
        if (ring->cap_user_time_short)
            cycles = ring->time_cycles + ((cycles - ring->time_cycles) & ring->time_mask);
        nanoseconds = ring->time_running + ring->time_offset +
                      (uint64_t)((unsigned __int128)cycles * ring->time_mult >> ring->time_shift);
    } while (ring->lock != lock);
    return nanoseconds;
}

struct absence watch_catch_up(struct watch *watch)
{
    struct watch before = *watch;
    if (watch->ring && method == RING_WITH_TIME && watch->ring->cap_user_time) {
        watch->cpu_nanoseconds = ring_cpu_time(watch->ring, &watch->ticks);
    } else {
        /* Ticks first: the system call is a likely place to be switched out. */
        watch->ticks = clock_ticks();
        watch->cpu_nanoseconds = clock_read(CLOCK_THREAD_CPUTIME_ID);
    }
    int saved = errno;
    watch->cpu = sched_getcpu();
    errno = saved;
    uint64_t passed = clock_nanoseconds(watch->ticks - before.ticks);
    uint64_t ran = watch->cpu_nanoseconds - before.cpu_nanoseconds;
    return (struct absence){passed > ran ? passed - ran : 0, watch->cpu != before.cpu};
}

static bool sees_a_fault_and_a_sleep(const struct watch *watch)
{
    volatile char *fresh = map_sparse(2 * ring_size(), -1);
    if (!fresh)
        return false;
    struct sighting kernel_before = watch_ask_kernel(), before = watch_look(watch), after = before;
    fresh[ring_size()] = 1;
    /* On a slow machine, a short sleep can be over before the thread has left the processor. */
    for (long sleep = 50000; sleep < 50000000 && after.double_switches == before.double_switches;
         sleep *= 4) {
        clock_sleep(sleep);
        after = watch_look(watch);
    }
    struct sighting kernel_after = watch_ask_kernel();
    munmap((void *)fresh, 2 * ring_size());
    uint32_t switches = after.double_switches - before.double_switches;
    uint64_t faults = after.faults - before.faults;
    return switches >= 2 &&
           switches <= kernel_after.double_switches - kernel_before.double_switches &&
           faults >= 1 && faults <= kernel_after.faults - kernel_before.faults;
}

void watch_choose_method(void)
{
    if (method != RING_UNTRIED)
        return;
    struct watch trial = {.ring = settings.perf_event ? open_ring() : NULL};
    if (!trial.ring || !sees_a_fault_and_a_sleep(&trial))
        method = RING_USELESS;
    else
        method = region_clock.by_processor ? RING_WITH_TIME : RING_WITHOUT_TIME;
    watch_close(&trial);
}

const char *watch_method_name(void)
{
    return method == RING_USELESS ? "getrusage" : "perf_event";
}

void watch_open(struct watch *watch)
{
    *watch = (struct watch){.ring = method == RING_USELESS ? NULL : open_ring()};
    watch->seen = watch_look(watch);
    watch_catch_up(watch);
}

void watch_close(struct watch *watch)
{
    if (watch->ring)
        munmap((void *)watch->ring, ring_size());
    watch->ring = NULL;
}
