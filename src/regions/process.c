#include "regions/process.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "regions/alloc/allocations.h"
#include "regions/names.h"
#include "regions/output.h"
#include "regions/segment.h"
#include "regions/system.h"
#include "regions/thread.h"

enum stage {
    UNSTARTED,
    STARTING,
    RUNNING,
    OFF
};

/* Wiped on fork, so that even a child that ran no fork handler finds itself unstarted. */
static struct process {
    enum stage stage;
    struct segment *segment;
    size_t segment_size;
} * process;

struct segment *process_segment(size_t *size)
{
    if (size)
        *size = process->segment_size;
    return process->segment;
}

/* Problems met before there is a segment to hold them. */
static uint64_t early_problems[REGION_PROBLEMS];

void count_problem(enum region_problem problem)
{
    uint64_t *problems = process->segment ? process->segment->problems : early_problems;
    __atomic_fetch_add(&problems[problem], 1, __ATOMIC_RELAXED);
}

void count_shortage(int error)
{
    if (error == EMFILE || error == ENFILE)
        count_problem(PROBLEM_NO_DESCRIPTOR);
}

static void describe_counters(struct segment *segment)
{
    static const struct segment_counter own[COUNTER_FIRST_EVENT] = {
        {"seconds", "", REGION_SOURCE_CLOCK},           {"cpu_seconds", "", REGION_SOURCE_CLOCK},
        {"context_switches", "", REGION_SOURCE_KERNEL}, {"migrations", "", REGION_SOURCE_KERNEL},
        {"page_faults", "", REGION_SOURCE_KERNEL},      {"allocations", "", REGION_SOURCE_EXACT},
        {"allocated_bytes", "", REGION_SOURCE_EXACT},
    };
    memcpy(segment->counters, own, sizeof own);
    for (int i = COUNTER_ALLOCATIONS; i <= COUNTER_ALLOCATED_BYTES && !thread_allocations(); i++)
        strcpy(segment->counters[i].missing, "nothing counts allocations; link with -ltare-alloc, "
                                             "or set LD_PRELOAD=libtare-alloc.so.0");
    segment->counter_count =
        COUNTER_FIRST_EVENT + events_describe(segment->counters + COUNTER_FIRST_EVENT);
}

static void in_parent(void)
{
    if (thread_is_in_region())
        count_problem(PROBLEM_FORK_IN_REGION);
}

static void drop_descriptors(void)
{
    segment_drop_descriptor();
    events_drop_descriptors();
}

static void in_child(void)
{
    struct discretion discretion = discretion_begin();
    *process = (struct process){0}; /* for kernels that wipe nothing */
    threads_forget();
    drop_descriptors();
    discretion_end(discretion);
}

static bool start(void)
{
    static bool handles_fork;
    settings_settle();
    if (settings.disabled || !threads_start())
        return false;
    if (!handles_fork)
        handles_fork = pthread_atfork(NULL, in_parent, in_child) == 0;
    drop_descriptors();
    memset(early_problems, 0, sizeof early_problems);
    clock_start();
    watch_choose_method();
    events_choose();
    struct segment *segment =
        segment_create(COUNTER_FIRST_EVENT + event_choice.count, &process->segment_size);
    if (!segment)
        return false;
    memcpy(segment->problems, early_problems, sizeof early_problems);
    describe_counters(segment);
    strcpy(segment->disturbances_by, watch_method_name());
    strcpy(segment->events_by, events_method_name());
    names_publish(segment);
    shared_store(&segment->magic, SEGMENT_MAGIC);
    process->segment = segment;
    hand_over(&process);
    return true;
}

/* Threads race to set this one. Only the thread that starts the library writes `process`, so the
 * others can read that plainly. */
static struct process *mapping;

static bool map_process(void)
{
    struct process *none = NULL, *mapped = map_wiped_on_fork(sizeof *mapped);
    if (mapped && !__atomic_compare_exchange_n(&mapping, &none, mapped, false, __ATOMIC_ACQ_REL,
                                               __ATOMIC_ACQUIRE))
        munmap(mapped, sizeof *mapped);
    return mapped;
}

static enum stage current_stage(void)
{
    struct process *mapped = shared_load(&mapping);
    return mapped ? shared_load(&mapped->stage) : UNSTARTED;
}

static void start_or_wait(void)
{
    if (!shared_load(&mapping) && !map_process())
        return;
    struct process *mapped = shared_load(&mapping);
    enum stage unstarted = UNSTARTED;
    if (__atomic_compare_exchange_n(&mapped->stage, &unstarted, STARTING, false, __ATOMIC_ACQUIRE,
                                    __ATOMIC_ACQUIRE)) {
        shared_store(&process, mapped);
        shared_store(&mapped->stage, start() ? RUNNING : OFF);
    }
    while (current_stage() == STARTING)
        clock_sleep(100000);
}

bool process_start(void)
{
    /* A signal handler or an allocator's hook must not wait for the thread that it interrupted. */
    static THREAD_LOCAL volatile bool starting;
    if (current_stage() < RUNNING && !starting) {
        struct discretion discretion = discretion_begin();
        starting = true;
        start_or_wait();
        starting = false;
        discretion_end(discretion);
    }
    bool running = current_stage() == RUNNING;
    take_over(&process);
    return running;
}

/* At exit, after the program's own destructors; or when a plugin that holds the static library is
 * unloaded. Other threads may still be in regions, so nothing is unmapped. */
__attribute__((destructor(101))) static void finish(void)
{
    struct discretion discretion = discretion_begin();
    if (current_stage() == RUNNING && process->segment->pid == (uint32_t)getpid()) {
        take_over(&process);
        thread_count_unfinished();
        segment_drop_descriptor(); /* first, in case it is the only one left for the output */
        output_at_exit();
    }
    threads_stop();
    discretion_end(discretion);
}
