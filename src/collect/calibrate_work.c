#include "collect/calibrate_work.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"

#define PACE_ITERATIONS 4000000

void workbench_open(struct workbench *bench)
{
    int cpu = sched_getcpu();
    cpu_set_t one;
    char page;

    CPU_ZERO(&one);
    CPU_SET((size_t)MAX(cpu, 0), &one);
    bool kept = cpu >= 0 && sched_getaffinity(0, sizeof bench->allowed, &bench->allowed) == 0 &&
                sched_setaffinity(0, sizeof one, &one) == 0;
    bench->cpu = kept ? cpu : -1;
    /* This also faults the loop's own code in. */
    uint64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    known_run(-1, (struct known_work){PACE_ITERATIONS, &page, 1, 0});
    uint64_t took = MAX(clock_ns(CLOCK_THREAD_CPUTIME_ID) - start, PACE_ITERATIONS / 8);
    bench->iterations_per_second = PACE_ITERATIONS * (double)NS_PER_SECOND / (double)took;
}

void workbench_close(const struct workbench *bench)
{
    if (bench->cpu >= 0)
        sched_setaffinity(0, sizeof bench->allowed, &bench->allowed);
}

/* Offline processors have no column. */
static int column_of(char *headings, int cpu)
{
    char *word;

    for (int column = 0, number; (word = strsep(&headings, " "));)
        if (sscanf(word, "CPU%d", &number) == 1 && (column++, number == cpu))
            return column;
    return 0;
}

static void add_row(struct interrupts *sums, char *row, int column)
{
    char *next = strchr(row, ':');
    double count = 0;

    /* x86's rows for errors have one number, for all processors, and no description. */
    if (!next || !strpbrk(next, "abcdefghijklmnopqrstuvwxyz"))
        return;
    for (next++; column--;)
        count = strtod(next, &next);
    sums->all += count;
    if (strstr(next, "timer") && !strstr(next, "edge"))
        sums->timer += count;
}

struct interrupts workbench_interrupts(const struct workbench *bench)
{
    struct interrupts sums = {0};
    FILE *file = fopen("/proc/interrupts", "re");
    char *line = NULL;
    size_t capacity = 0;
    int column = file && getline(&line, &capacity, file) > 0 ? column_of(line, bench->cpu) : 0;

    while (column && getline(&line, &capacity, file) > 0)
        add_row(&sums, line, column);
    free(line);
    if (file)
        fclose(file);
    return (struct interrupts){sums.all > 0 ? sums.all : NAN, sums.timer > 0 ? sums.timer : NAN};
}

struct known_counts workbench_run(const struct workbench *bench, int event_fd, double seconds,
                                  size_t pages, struct trial *trial)
{
    size_t page_size = (size_t)getpagesize();
    char *memory =
        mmap(NULL, pages * page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct known_work work = {1 + (uint64_t)(seconds * bench->iterations_per_second), memory, pages,
                              page_size};
    struct rusage before = {0}, after = {0};

    if (memory == MAP_FAILED)
        return (struct known_counts){0};
    madvise(memory, pages * page_size, MADV_NOHUGEPAGE);
    double interrupts = workbench_interrupts(bench).all;
    uint64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    getrusage(RUSAGE_THREAD, &before);
    struct known_counts counts = known_run(event_fd, work);
    getrusage(RUSAGE_THREAD, &after);
    trial->seconds = (double)(clock_ns(CLOCK_THREAD_CPUTIME_ID) - start) / NS_PER_SECOND;
    trial->interrupts = workbench_interrupts(bench).all - interrupts;
    trial->faults = (double)(after.ru_minflt - before.ru_minflt);
    munmap(memory, pages * page_size);
    return counts;
}
