/* Reads its own counters, and prints or checks counts that only the virtual PMU makes exact. */
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "cases.h"
#include "known_loop.h"

#define THREADS 4

struct counter {
    int fd;
    volatile struct perf_event_mmap_page *page;
};

typedef uint64_t reader(const struct counter *);

static int open_attr(struct perf_event_attr attr)
{
    return (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static struct perf_event_attr user_event(uint32_t type, uint64_t config)
{
    return (struct perf_event_attr){
        .type = type, .config = config, .exclude_kernel = 1, .exclude_guest = 1, .pinned = 1};
}

static struct perf_event_attr instructions(void)
{
    return user_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);
}

static struct counter mapped(int fd)
{
    struct counter counter = {fd, mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, 0)};

    CHECK(fd >= 0 && counter.page != MAP_FAILED);
    return counter;
}

COUNTED static uint64_t by_read(const struct counter *counter)
{
    uint64_t value = 0;

    CHECK(syscall(SYS_read, counter->fd, &value, sizeof value) == sizeof value);
    return value;
}

COUNTED static uint64_t by_rdpmc(const struct counter *counter)
{
    volatile struct perf_event_mmap_page *page = counter->page;
    unsigned spare = 64U - page->pmc_width;

    CHECK(page->cap_user_rdpmc && page->index);
    uint64_t raw = __builtin_ia32_rdpmc((int)page->index - 1);
    return (uint64_t)(page->offset + ((int64_t)(raw << spare) >> spare));
}

COUNTED static uint64_t around(reader *get, const struct counter *counter, uint64_t passes)
{
    uint64_t before = get(counter);

    known_loop(passes);
    return get(counter) - before;
}

static uint64_t doubling_adds(reader *get, const struct counter *counter, uint64_t passes)
{
    around(get, counter, 1);
    return around(get, counter, 2 * passes) - around(get, counter, passes);
}

/* usage: per_pass TYPE CONFIG  Prints what 100,000 more passes add, or the error. */
static void per_pass(void)
{
    int fd = open_attr(user_event((uint32_t)size_or(0), strtoull(arguments[3], NULL, 0)));

    if (fd < 0) {
        printf("errno %d\n", errno);
        return;
    }
    struct counter counter = mapped(fd);
    printf("%lu ", doubling_adds(by_read, &counter, 100000));
    printf("%lu\n", doubling_adds(by_rdpmc, &counter, 100000));
}

static void inexact(void)
{
    struct perf_event_attr attrs[] = {
        user_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES),
        user_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES),
        user_event(PERF_TYPE_HARDWARE, 99ULL << 32 | PERF_COUNT_HW_INSTRUCTIONS),
        user_event(PERF_TYPE_RAW, 0x18000c0), /* with a counter mask, inverted */
        instructions(),
        instructions(),
    };

    attrs[4].exclude_kernel = 0;
    attrs[5].sample_period = 100000;
    for (size_t i = 0; i < LENGTH(attrs); i++)
        printf("errno %d\n", open_attr(attrs[i]) < 0 ? errno : 0);
}

static _Thread_local volatile uint64_t signals;

static void note_signal(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    signals++;
}

static void mask_alarm(int how)
{
    sigset_t alarm;

    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    pthread_sigmask(how, &alarm, NULL);
}

struct stretch {
    uint64_t instructions, signals;
};

/* Signals come in the loop and in the inner reads, but not between a count and its `signals`. */
COUNTED static struct stretch exposed(reader *get, const struct counter *counter, uint64_t passes)
{
    struct stretch before = {get(counter), signals};

    mask_alarm(SIG_UNBLOCK);
    for (int i = 0; i < 20; i++)
        around(get, counter, passes);
    mask_alarm(SIG_BLOCK);
    return (struct stretch){get(counter) - before.instructions, signals - before.signals};
}

static uint64_t handler_instructions;
static pthread_barrier_t all_started;

static void *count_under_signals(void *index)
{
    uint64_t passes = 10000 * (1 + (uint64_t)index);

    pthread_barrier_wait(&all_started);
    struct counter counter = mapped(open_attr(instructions()));
    for (int round = 0; round < 10 || signals < 50; round++) {
        reader *get = round % 2 ? by_rdpmc : by_read;
        struct stretch once = exposed(get, &counter, passes);
        struct stretch twice = exposed(get, &counter, 2 * passes);

        CHECK(twice.instructions - once.instructions ==
              20 * passes * LOOP_INSTRUCTIONS +
                  (twice.signals - once.signals) * handler_instructions);
    }
    return NULL;
}

static void threads_under_signals(void)
{
    struct counter counter = mapped(open_attr(instructions()));
    pthread_t threads[THREADS];

    handle(SIGALRM, note_signal, SA_RESTART);
    exposed(by_read, &counter, 1);
    raise(SIGALRM);
    handler_instructions = exposed(by_read, &counter, 1).instructions;
    handler_instructions -= exposed(by_read, &counter, 1).instructions;
    CHECK(handler_instructions > 2 && handler_instructions < 10);
    pthread_barrier_init(&all_started, NULL, THREADS);
    tick_every(200);
    for (long i = 0; i < THREADS; i++)
        threads[i] = start_thread(count_under_signals, (void *)i);
    for (int i = 0; i < THREADS; i++)
        join(threads[i]);
    tick_every(0);
}

COUNTED static uint64_t around_child(const struct counter *counter, uint64_t passes)
{
    uint64_t before = by_read(counter);
    pid_t child = fork();

    if (child == 0) {
        known_loop(passes);
        _exit(0);
    }
    reap(child);
    return by_read(counter) - before;
}

static volatile bool stop;

static void *spin(void *unused)
{
    while (!stop)
        known_loop(1000);
    return unused;
}

static void inherited(void)
{
    struct perf_event_attr attr = instructions();

    attr.inherit = 1;
    struct counter counter = {.fd = open_attr(attr)};
    around_child(&counter, 1);
    CHECK(around_child(&counter, 200000) - around_child(&counter, 100000) ==
          100000 * LOOP_INSTRUCTIONS);

    /* A thread that makes no system call is seen all the same, and is never seen to go back. */
    uint64_t last = by_read(&counter), goal = last + 20000000;
    pthread_t thread = start_thread(spin, NULL);
    for (int reads = 0; last < goal; reads++) {
        uint64_t now = by_read(&counter);

        CHECK(now > last && reads < 20000);
        last = now;
        usleep(100);
    }
    stop = true;
    join(thread);
}

static void page_alone(void)
{
    struct counter counter = mapped(open_attr(instructions()));

    uint64_t first = by_read(&counter), second = by_rdpmc(&counter);
    CHECK(first < second && second < by_read(&counter));
    close(counter.fd);
    CHECK(doubling_adds(by_rdpmc, &counter, 1000) == 1000 * LOOP_INSTRUCTIONS);
}

static void rdpmc_without_counter(void)
{
    printf("%llu\n", __builtin_ia32_rdpmc(0x100));
}

/* The counters that a thread has room for come back, whichever way they are closed. */
static void limits(void)
{
    char left[24];
    int opened = 0, last = -1;

    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){PAGE, RLIM_INFINITY}) == 0);
    for (int fd; (fd = open_attr(instructions())) >= 0; last = fd)
        opened++;
    CHECK(errno == ENOSPC && opened == 32);
    close(last);
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, RLIM_INFINITY}) == 0);
    CHECK(open_attr(instructions()) < 0 && errno == ENOMEM);
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY}) == 0);
    mapped(open_attr(instructions()));
    snprintf(left, sizeof left, "%ld", size_or(2) - 1);
    if (size_or(2))
        CHECK(execl(arguments[0], arguments[0], "limits", left, NULL) == 0);
}

MAIN(CASE(per_pass), CASE(inexact), CASE(threads_under_signals), CASE(inherited), CASE(page_alone),
     CASE(rdpmc_without_counter), CASE(limits))
