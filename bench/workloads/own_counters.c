/* Preloaded, it has any program count itself. COUNTERS is how many events to open. At exit, when
 * all code is translated, the nanoseconds of a read and an rdpmc go to the file READ_COSTS. */
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    ROUNDS = 20,
    READS = 10000
};

static int leader = -1;
static const volatile struct perf_event_mmap_page *page;

static void require(int holds, const char *what)
{
    if (!holds) {
        perror(what);
        _exit(1);
    }
}

__attribute__((constructor)) static void open_counters(void)
{
    static const struct perf_event_attr events[] = {
        {.type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_INSTRUCTIONS},
        {.type = PERF_TYPE_HW_CACHE, .config = PERF_COUNT_HW_CACHE_OP_READ << 8},
        {.type = PERF_TYPE_HW_CACHE, .config = PERF_COUNT_HW_CACHE_OP_WRITE << 8},
    };
    const char *text = getenv("COUNTERS");
    size_t wanted = text ? strtoul(text, NULL, 10) : 0;

    for (size_t i = 0; i < wanted && i < sizeof events / sizeof *events; i++) {
        struct perf_event_attr attr = events[i];

        attr.exclude_kernel = 1;
        int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);
        require(fd >= 0, "perf_event_open");
        leader = i ? leader : fd;
    }
}

static void by_read(void)
{
    uint64_t value;

    require(read(leader, &value, sizeof value) == sizeof value, "read");
}

static void by_rdpmc(void)
{
    __asm__ volatile("rdpmc" : : "c"(page->index - 1) : "rax", "rdx");
}

static double nanoseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double least_cost(void (*reader)(void))
{
    double least = 0;

    for (int round = 0; round < ROUNDS; round++) {
        double start = nanoseconds();

        for (int i = 0; i < READS; i++)
            reader();
        double cost = (nanoseconds() - start) / READS;
        least = round && least < cost ? least : cost;
    }
    return least;
}

__attribute__((destructor)) static void time_reads(void)
{
    const char *path = getenv("READ_COSTS");

    if (!path)
        return;
    FILE *file = fopen(path, "w");
    page = mmap(NULL, sizeof *page, PROT_READ, MAP_SHARED, leader, 0);
    require(file && page != MAP_FAILED, path);
    fprintf(file, "%f %f\n", least_cost(by_read), least_cost(by_rdpmc));
    fclose(file);
}
