/* usage: pinned CASE  What must still work, or be the same, when sources are pinned. */
#include <assert.h>
#include <cpuid.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/shm.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MILLISECOND 1000000L
#define NAP (20 * MILLISECOND)

static long now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000 * MILLISECOND + time.tv_nsec;
}

static struct timespec after_nap(clockid_t clock)
{
    long time = now(clock) + NAP;
    return (struct timespec){time / (1000 * MILLISECOND), time % (1000 * MILLISECOND)};
}

/* The text of a file is not pinned. This one counts hundredths of a second. */
static long real_now(void)
{
    char text[64] = "";
    int fd = open("/proc/uptime", O_RDONLY);
    assert(read(fd, text, sizeof text - 1) > 0);
    close(fd);
    return (long)(strtod(text, NULL) * 1000) * MILLISECOND;
}

static volatile pid_t sender;

static void note_sender(int number, siginfo_t *info, void *context)
{
    (void)number, (void)context;
    sender = info->si_pid;
}

static void catch_signal(int number)
{
    sigaction(number, &(struct sigaction){.sa_sigaction = note_sender, .sa_flags = SA_SIGINFO},
              NULL);
}

static void nap_by(int way)
{
    struct timespec end = after_nap(way == 2 ? CLOCK_REALTIME : CLOCK_MONOTONIC);
    uint64_t expiries;
    sem_t never;
    int fd;

    switch (way) {
    case 0:
        nanosleep(&(struct timespec){0, NAP}, NULL);
        break;
    case 1:
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL);
        break;
    case 2:
        sem_init(&never, 0, 0);
        assert(sem_timedwait(&never, &end) < 0 && errno == ETIMEDOUT);
        break;
    case 3:
        poll(NULL, 0, NAP / MILLISECOND);
        break;
    case 4:
        fd = timerfd_create(CLOCK_MONOTONIC, 0);
        timerfd_settime(fd, TFD_TIMER_ABSTIME, &(struct itimerspec){.it_value = end}, NULL);
        assert(read(fd, &expiries, sizeof expiries) == sizeof expiries);
        close(fd);
        break;
    case 5:
        catch_signal(SIGALRM);
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, NAP / 1000}}, NULL);
        for (sender = -1; sender;)
            continue;
        break;
    default:
        if (fork() == 0)
            _exit(usleep(NAP / 1000));
        wait(NULL);
    }
}

/* Each way of waiting takes its time, by the program's clock and by a real one. */
static void waits(void)
{
    for (int way = 0; way < 7; way++) {
        long real_start = real_now();
        long start = now(CLOCK_MONOTONIC);
        nap_by(way);
        nap_by(way);
        assert(real_now() - real_start >= NAP);
        printf("%ld\n", (now(CLOCK_MONOTONIC) - start) / MILLISECOND);
    }
    for (time_t start = time(NULL); time(NULL) == start;)
        continue;
}

static void ids(void)
{
    char path[64];
    int status;
    siginfo_t info;
    pid_t parent = getpid();
    catch_signal(SIGUSR1);
    assert(raise(SIGUSR1) == 0 && sender == parent && gettid() == parent);
    snprintf(path, sizeof path, "/proc/%d/task/%d/stat", parent, parent);
    assert(access(path, R_OK) == 0);
    for (int by_group = 0; by_group < 2; by_group++) {
        pid_t child = fork();
        if (child == 0)
            _exit(getppid() == parent ? pause() : 1);
        assert(setpgid(child, child) == 0 && getpgid(child) == child);
        assert(kill(by_group ? -child : child, SIGTERM) == 0);
        assert(waitid(P_PID, (id_t)child, &info, WEXITED | WNOWAIT) == 0 && info.si_pid == child);
        assert(waitpid(child, &status, 0) == child && WTERMSIG(status) == SIGTERM);
        printf("%d %d %d\n", getppid(), parent, child);
    }
}

static void print_random(void)
{
    uint64_t value;
    assert(getrandom(&value, sizeof value, 0) == sizeof value);
    dprintf(STDOUT_FILENO, "%lx\n", value);
}

static void *print_random_in_thread(void *unused)
{
    print_random();
    return unused;
}

static void streams(char *self)
{
    pthread_t thread;
    print_random();
    for (int i = 0; i < 3; i++) {
        if (fork() == 0) {
            print_random();
            execl(self, self, "random", NULL);
        }
    }
    pthread_create(&thread, NULL, print_random_in_thread, NULL);
    pthread_join(thread, NULL);
    while (wait(NULL) > 0)
        continue;
    print_random();
}

static void *do_nothing(void *unused)
{
    return unused;
}

static void join(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, do_nothing, NULL);
    pthread_join(thread, NULL);
}

static size_t recurse(size_t depth)
{
    volatile char frame[4096];
    frame[0] = 1;
    return depth ? recurse(depth - 1) + (size_t)frame[0] : 0;
}

static void addresses(char **argv)
{
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    int segment = shmget(IPC_PRIVATE, 4096, 0600);
    char *block = malloc(1 << 20);
    printf("%p %p %p %p %p\n", (void *)&segment, (void *)argv, argv[1], (void *)environ[0],
           sbrk(0));
    printf("%lx %lx %p\n", getauxval(AT_EXECFN), getauxval(AT_RANDOM), shmat(segment, NULL, 0));
    shmctl(segment, IPC_RMID, NULL);
    memset(block, 7, 1 << 20);
    block = realloc(block, 8 << 20);
    assert(block[12345] == 7);
    printf("%p %p %p\n", block, mmap(NULL, 4096, PROT_READ, flags | MAP_32BIT, -1, 0),
           mmap(NULL, 2UL << 40, PROT_NONE, flags, -1, 0));
    assert(recurse(1000) == 1000);
    free(block);
}

static void processor(void)
{
    unsigned vendor[4] = {0};
    unsigned highest;
    __cpuid(0, highest, vendor[0], vendor[2], vendor[1]);
    printf("%s avx2=%d aes=%d l1=%ld l3=%ld hwcap2=%lu\n", (char *)vendor,
           !!__builtin_cpu_supports("avx2"), !!__builtin_cpu_supports("aes"),
           sysconf(_SC_LEVEL1_DCACHE_SIZE), sysconf(_SC_LEVEL3_CACHE_SIZE), getauxval(AT_HWCAP2));
}

/* Built with -fno-builtin and lazy binding. */
static void strings(void)
{
    enum {
        LARGEST = 8 << 20
    };
    char *from = malloc(LARGEST + 1);
    char *to = malloc(LARGEST + 1);
    for (size_t size = 1; size <= LARGEST; size *= 2) {
        memset(from, 'x', size);
        from[size] = '\0';
        memcpy(to, from, size + 1);
        assert(memcmp(to, from, size) == 0 && strlen(to) == size);
    }
    free(from);
    free(to);
}

#define CASE(name, action)                                                                         \
    if (strcmp(argv[1], name) == 0)                                                                \
    return (action), 0

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    CASE("waits", waits());
    CASE("join", join());
    CASE("ids", ids());
    CASE("random", print_random());
    CASE("streams", streams(argv[0]));
    CASE("addresses", addresses(argv));
    CASE("processor", processor());
    CASE("strings", strings());
    return 2;
}
