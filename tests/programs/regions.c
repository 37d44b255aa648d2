/* usage: regions CASE [NUMBER]  Uses libtare well and badly. Exits 1 if a check of its own fails.
 */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

#include "tare.h"

#define CHECK(condition)                                                                           \
    ((condition) ? (void)0 : (printf("line %d: not so: %s\n", __LINE__, #condition), exit(1)))

static long number = 1;

static struct tare_values last(void)
{
    struct tare_values values = {.size = sizeof values};
    CHECK(tare_last(&values) == 0);
    return values;
}

static void make_passes(const char *name, long count)
{
    struct tare_region *region = tare_region_get(name);
    for (long i = 0; i < count; i++) {
        tare_begin(region);
        tare_end(region);
    }
}

static void on_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, function, argument) == 0);
    pthread_join(thread, NULL);
}

static void move_to(int cpu)
{
    cpu_set_t set = {0};
    CPU_SET((size_t)cpu, &set);
    CHECK(sched_setaffinity(0, sizeof set, &set) == 0);
}

/* Of each ten passes, the first sleeps, the second faults, the third allocates, and the fourth
 * migrates if there is another processor. The parent must see its child's, and no others. */
static void planted(void)
{
    cpu_set_t allowed;
    int cpus[2] = {0}, found = 0;
    CHECK(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
    for (size_t cpu = 0; cpu < CPU_SETSIZE && found < 2; cpu++)
        if (CPU_ISSET(cpu, &allowed))
            cpus[found++] = (int)cpu;
    size_t page = (size_t)getpagesize();
    volatile char *fresh =
        mmap(NULL, 33 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    move_to(cpus[0]);
    for (size_t i = 0; i < 110; i++) {
        struct tare_region *outer = tare_region_get(i < 10 ? "warm" : "outer");
        struct tare_region *inner = tare_region_get(i < 10 ? "warm" : "inner");
        size_t plant = i % 10;
        tare_begin(outer);
        tare_begin(inner);
        if (plant == 0)
            usleep(2000);
        for (size_t k = 0; plant == 1 && k < 3; k++)
            fresh[(i / 10 * 3 + k) * page] = 1;
        void *volatile memory = plant == 2 ? malloc(100) : NULL;
        free(memory);
        if (plant == 3)
            move_to(cpus[(i / 10 + 1) % (size_t)found]);
        tare_end(inner);
        struct tare_values seen = last();
        tare_end(outer);
        if (i < 10)
            continue;
        CHECK(seen.page_faults == (plant == 1 ? 3 : 0) && last().page_faults == seen.page_faults);
        CHECK(seen.migrations == (plant == 3 && found == 2));
        CHECK(plant != 0 || seen.disturbances & TARE_CONTEXT_SWITCH);
        CHECK(plant != 0 || seen.nanoseconds - seen.cpu_nanoseconds > 1000000);
        CHECK(!seen.has_allocations || seen.allocated_bytes == (plant == 2 ? 100 : 0));
    }
}

static void *resume_and_end(void *pass)
{
    tare_pass_resume(pass);
    tare_pass_end(pass);
    return NULL;
}

static void recurse(struct tare_region *region, long depth)
{
    tare_begin(region);
    if (depth > 1)
        recurse(region, depth - 1);
    tare_end(region);
}

static void shapes(void)
{
    struct tare_pass pass;
    tare_pass_begin(&pass, tare_region_get("paused"));
    tare_pass_pause(&pass);
    for (int i = 0; i < 50; i++)
        usleep(100);
    on_thread(resume_and_end, &pass);
    tare_begin(tare_region_get("around"));
    recurse(tare_region_get("recursive"), number);
    tare_end(tare_region_get("around"));
}

static void *thousand_passes(void *unused)
{
    make_passes("shared", 1000);
    return unused;
}

static void threads(void)
{
    pthread_t all[40];
    for (int round = 0; round < 3; round++) {
        for (size_t i = 0; i < 40; i++)
            CHECK(pthread_create(&all[i], NULL, thousand_passes, NULL) == 0);
        CHECK(tare_save("during.tare") == 0);
        for (size_t i = 0; i < 40; i++)
            pthread_join(all[i], NULL);
    }
}

static void *one_pass(void *unused)
{
    make_passes("shared", 1);
    return unused;
}

static long resident_kib(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

static int lowest_free_descriptor(void)
{
    int fd = dup(0);
    close(fd);
    return fd;
}

/* NUMBER short threads, and a thousand times as many passes. */
static void flat(void)
{
    make_passes("main", 1000);
    on_thread(one_pass, NULL);
    long before = resident_kib();
    int descriptor = lowest_free_descriptor();
    make_passes("main", 1000 * number);
    for (long i = 0; i < number; i++)
        on_thread(one_pass, NULL);
    CHECK(resident_kib() - before < 1024 && lowest_free_descriptor() == descriptor);
}

static void note_call(int signal)
{
    _exit(signal == SIGSYS ? 3 : 1);
}

/* Any system call from here on exits 3, but for the one that may follow a context switch. */
static void no_calls(void)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clock_gettime, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    make_passes("first", 1);
    signal(SIGSYS, note_call);
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){5, filter}) == 0);
    make_passes("second", 100000);
    _exit(0);
}

static void misuse(void)
{
    char name[TARE_MAX_NAME + 2] = "";
    struct tare_pass pass = {0};
    errno = EDOM;
    tare_begin(NULL);
    tare_end(tare_region_get("never begun"));
    tare_pass_resume(&pass);
    make_passes(memset(name, 'x', TARE_MAX_NAME + 1), 1);
    for (int i = 0; i < TARE_MAX_REGIONS; i++) {
        snprintf(name, sizeof name, "region %d", i);
        make_passes(name, 1);
    }
    CHECK(tare_save("/dev/full") == -ENOSPC);
    CHECK(tare_configure(&(struct tare_options){.size = sizeof(struct tare_options)}) == -EBUSY);
    tare_begin(tare_region_get("region 0"));
    CHECK(errno == EDOM);
}

/* With NUMBER 0, by a system call that runs no fork handler. */
static void forking(void)
{
    struct tare_region *region = tare_region_get("forked");
    make_passes("forked", 5);
    tare_begin(region);
    pid_t child = number ? fork() : (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    tare_end(region);
    int status = 0;
    if (child)
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    else
        make_passes("forked", 2);
}

static void no_descriptors(void)
{
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){16, 16}) == 0);
    while (dup(0) >= 0)
        continue;
    make_passes("starved", 10);
    for (int fd = 8; fd < 16; fd++)
        close(fd);
}

static void *pass_and_wait(void *barrier)
{
    one_pass(NULL);
    pthread_barrier_wait(barrier);
    pthread_barrier_wait(barrier);
    return NULL;
}

/* NUMBER threads at once, as a user whose locked memory no other test needs. */
static void crowd(void)
{
    static pthread_barrier_t barrier;
    pthread_t thread;
    int descriptor = lowest_free_descriptor();
    CHECK(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){0, 0}) == 0 && setuid(65001) == 0);
    pthread_barrier_init(&barrier, NULL, (unsigned)number + 1);
    for (long i = 0; i < number; i++)
        CHECK(pthread_create(&thread, NULL, pass_and_wait, &barrier) == 0);
    pthread_barrier_wait(&barrier);
    CHECK(lowest_free_descriptor() <= descriptor + 17);
}

static void small_files(void)
{
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, 100}) == 0);
    make_passes("limited", 10);
}

/* Makes NUMBER passes, then one more on a new thread for each line of input. */
static void service(void)
{
    make_passes("shared", number);
    make_passes("=\"odd\"\n\\name\033\xff", 1);
    for (char line[8]; puts("ready"), fflush(stdout), fgets(line, sizeof line, stdin);)
        on_thread(one_pass, NULL);
}

int main(int argc, char **argv)
{
    /* clang-format off */
    static const struct { const char *name; void (*run)(void); } cases[] = {
#define CASE(name) {#name, name}
        CASE(planted), CASE(shapes), CASE(threads), CASE(flat), CASE(no_calls), CASE(misuse),
        CASE(forking), CASE(no_descriptors), CASE(small_files), CASE(service), CASE(crowd)};
    /* clang-format on */
    if (argc > 2)
        number = strtol(argv[2], NULL, 10);
    for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++)
        if (strcmp(argv[1], cases[i].name) == 0)
            return cases[i].run(), 0;
    return 2;
}
