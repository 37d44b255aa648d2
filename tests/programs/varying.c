/* usage: varying CASE  Each case's count varies for one reason, in one function. */
#include <fcntl.h>
#include <immintrin.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

#define APART __attribute__((noinline))
#define SLOTS 4096U

static volatile uint64_t sink;

APART void fill_table(uint64_t seed)
{
    uint8_t taken[SLOTS] = {0};
    for (uint64_t key = 0; key < SLOTS * 7 / 8; key++) {
        uint64_t hash = (key + seed * 0x9e3779b97f4a7c15U) * 0xbf58476d1ce4e5b9U;
        uint64_t slot = (hash ^ hash >> 31) * 0x94d049bb133111ebU >> 52;
        while (taken[slot]) /* the probe */
            slot = (slot + 1) % SLOTS;
        taken[slot] = 1;
    }
}

static uint64_t from_getrandom(void)
{
    uint64_t seed = 0;
    return getrandom(&seed, sizeof seed, 0) == sizeof seed ? seed : 0;
}

/* By a path that does not name it, and on a descriptor that was just an ordinary file's. */
static uint64_t from_device(const char *name)
{
    uint32_t halves[2] = {0};
    int fd = open("/proc/self/exe", O_RDONLY);
    if (read(fd, halves, 4) != 4 ||
        dup2(openat(open("/dev", O_RDONLY), name, O_RDONLY), fd) != fd ||
        readv(fd, (struct iovec[]){{halves, 1}, {(char *)halves + 1, 3}}, 2) != 4 ||
        read(fd, halves + 1, 4) != 4)
        abort();
    return (uint64_t)halves[0] << 32 | halves[1];
}

static __attribute__((target("rdrnd,rdseed"))) uint64_t from_processor(int seed)
{
    unsigned long long value = 0;
    while (!(seed ? _rdseed64_step(&value) : _rdrand64_step(&value)))
        continue;
    return value;
}

static uint64_t from_mappings(void)
{
    char *pages = mmap(NULL, 8192, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return (uint64_t)pages + (uint64_t)mremap(pages, 4096, 1 << 20, MREMAP_MAYMOVE);
}

static uint64_t from_growing_file(void)
{
    struct stat status;
    int fd = open("runs", O_WRONLY | O_CREAT | O_APPEND, 0666);
    return write(fd, "x", 1) == 1 && fstat(fd, &status) == 0 ? (uint64_t)status.st_size : 0;
}

static uint64_t now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

APART void watch_coarse_clock(void)
{
    for (int i = 0; i < 60; i++) {
        uint64_t before = now(CLOCK_MONOTONIC_COARSE);
        usleep(300);
        if (now(CLOCK_MONOTONIC_COARSE) != before)
            for (int j = 0; j < 1000 + 37 * i; j++)
                sink++;
    }
}

APART void spin_on_rdtsc(void)
{
    for (uint64_t end = __rdtsc() + 3000000; __rdtsc() < end;)
        _mm_pause();
}

static atomic_int lock, arrived;

APART void take_lock(void)
{
    while (atomic_exchange(&lock, 1))
        continue;
}

static void *contend(void *unused)
{
    arrived = 1;
    take_lock();
    return unused;
}

static void spin_lock(void)
{
    pthread_t thread;
    take_lock();
    pthread_create(&thread, NULL, contend, NULL);
    while (!arrived)
        usleep(100);
    usleep(1000);
    lock = 0;
    pthread_join(thread, NULL);
}

APART void *work_until_told(void *unused)
{
    while (arrived != 2) {
        fill_table(1);
    }
    return unused;
}

static void race(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, work_until_told, NULL);
    usleep(8000);
    arrived = 2;
    pthread_join(thread, NULL);
}

static void in_children(char *self)
{
    for (int i = 0; i < 4; i++) {
        if (fork() != 0)
            continue;
        fill_table(from_getrandom() + now(CLOCK_REALTIME));
        execl(self, self, i % 2 ? "getrandom" : "heap", NULL);
        abort();
    }
    while (wait(NULL) > 0)
        continue;
}

#define CASE(name, action)                                                                         \
    if (strcmp(argv[1], name) == 0)                                                                \
    return (action), 0

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    CASE("steady", fill_table(1));
    CASE("getrandom", fill_table(from_getrandom()));
    CASE("urandom", fill_table(from_device("urandom")));
    CASE("random", fill_table(from_device("random")));
    CASE("auxv", fill_table(*(uint64_t *)getauxval(AT_RANDOM)));
    CASE("rdrand", fill_table(from_processor(0)));
    CASE("rdseed", fill_table(from_processor(1)));
    CASE("stack", fill_table((uint64_t)&argc));
    CASE("heap", fill_table((uint64_t)sbrk(0)));
    CASE("code", fill_table((uint64_t)main + (uint64_t)puts + getauxval(AT_BASE)));
    CASE("mappings", fill_table(from_mappings()));
    CASE("time", fill_table(now(CLOCK_REALTIME)));
    CASE("cpu_time", fill_table((uint64_t)clock()));
    CASE("coarse", watch_coarse_clock());
    CASE("rdtsc", spin_on_rdtsc());
    CASE("pid", fill_table((uint64_t)getpid()));
    CASE("two", fill_table(from_getrandom() + (uint64_t)&argc));
    CASE("file", fill_table(from_growing_file()));
    CASE("lock", spin_lock());
    CASE("race", race());
    CASE("children", in_children(argv[0]));
    return 2;
}
