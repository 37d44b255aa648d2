/* Ways in which a program might notice tare, or pull the floor from under it. */
#include <asm/prctl.h>
#include <dirent.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "cases.h"

static void print_file(const char *path)
{
    FILE *file = fopen(path, "r");

    CHECK(file != NULL);
    for (int byte; (byte = getc(file)) != EOF;)
        putchar(byte ? byte : '|');
    puts("");
    fclose(file);
}

static void check_own_link(int directory, const char *path)
{
    struct stat by_name, by_link, opened;
    char target[4096];
    ssize_t size = readlinkat(directory, path, target, sizeof target);

    CHECK(size > 0);
    printf("%.*s\n", (int)size, target);
    CHECK(stat(arguments[0], &by_name) == 0 && fstatat(directory, path, &by_link, 0) == 0);
    CHECK(fstat(openat(directory, path, O_RDONLY), &opened) == 0);
    CHECK(by_link.st_ino == by_name.st_ino && opened.st_ino == by_name.st_ino);
}

static void *check_links_of_thread(void *unused)
{
    char path[64];

    check_own_link(AT_FDCWD, "/proc/thread-self/exe");
    snprintf(path, sizeof path, "/proc/%d/exe", gettid());
    check_own_link(AT_FDCWD, path);
    snprintf(path, sizeof path, "/proc/%d/task/%d/exe", getpid(), getpid());
    check_own_link(AT_FDCWD, path);
    return unused;
}

static void own_file(void)
{
    struct stat own, parents;
    pthread_t thread;
    char path[4096];

    check_own_link(AT_FDCWD, "/proc/self/exe");
    check_own_link(AT_FDCWD, "//proc/./self/fd/../exe");
    check_own_link(open("/proc/self", O_PATH), "exe");
    check_own_link(open("/proc", O_PATH), "self/exe");
    check_links_of_thread(NULL);
    CHECK(pthread_create(&thread, NULL, check_links_of_thread, NULL) == 0);
    CHECK(pthread_join(thread, NULL) == 0);

    snprintf(path, sizeof path, "/proc/self/../%d/exe", getppid());
    CHECK(stat(arguments[0], &own) == 0);
    CHECK(stat(path, &parents) != 0 || parents.st_ino != own.st_ino);
    CHECK(readlink("/proc/self/exe", path, 4) == 4);

    CHECK(chdir("/proc/self") == 0);
    CHECK(readlink("exe", path, sizeof path) == (ssize_t)strlen(arguments[0]));
    CHECK(memcmp(path, arguments[0], strlen(arguments[0])) == 0);
    fflush(stdout);
    execl("exe", "another name", "command_line", NULL);
}

static void command_line(void)
{
    print_file("/proc/self/cmdline");
    print_file("/proc/self/comm");
}

static void environment(void)
{
    for (char **entry = environ; *entry; entry++)
        puts(*entry);
    print_file("/proc/self/environ");
}

static void list_directory(const char *path, bool names)
{
    DIR *directory = opendir(path);
    int count = 0;

    CHECK(directory != NULL);
    for (struct dirent *entry; (entry = readdir(directory)); count++)
        if (names)
            printf("%s ", entry->d_name);
    printf("(%d)\n", count);
    closedir(directory);
}

static void descriptors(void)
{
    list_directory("/proc/self/fd", true);
    list_directory("/proc/self/task", false);
    for (int i = 0; i < 20; i++)
        printf("%d ", open("/dev/null", O_RDONLY));
    puts("");
}

static void leaves(void)
{
    printf("%ld\n", call_leaf(2000));
}

/* Calls leaf 2,000 times each in a thread, a child and a new program. */
static void *thread_leaves(void *unused)
{
    leaves();
    return unused;
}

static void carry_on(void)
{
    join(start_thread(thread_leaves, NULL));

    pid_t pid = fork();
    if (pid == 0) {
        leaves();
        _exit(0);
    }
    CHECK(reap(pid) == 0);
    CHECK(execl(arguments[0], arguments[0], "leaves", NULL) == 0);
}

static void closes_everything(void)
{
    closefrom(3);
    for (int fd = 3; fd < 2048; fd++)
        CHECK(close(fd) < 0 && errno == EBADF);
    carry_on();
}

static void takes_every_descriptor(void)
{
    for (int fd = 3; fd < 1000; fd++)
        CHECK(dup3(1, fd, O_CLOEXEC) == fd);
    carry_on();
}

static void changes_directory(void)
{
    CHECK(chdir("/") == 0);
    carry_on();
}

static void changes_user(void)
{
    CHECK(setgid(65534) == 0 && setuid(65534) == 0);
    carry_on();
}

static void clears_environment(void)
{
    clearenv();
    carry_on();
}

static void lowers_limits(void)
{
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){8, 8}) == 0);
    CHECK(prctl(PR_SET_DUMPABLE, 0) == 0);
    carry_on();
}

static ucontext_t scheduler, coroutine;

static void yield_for_ever(void)
{
    for (;;) {
        leaf(0);
        swapcontext(&coroutine, &scheduler);
    }
}

static void coroutines(void)
{
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){map_pages(16, PROT_READ | PROT_WRITE), 0, 16 * (size_t)PAGE};
    makecontext(&coroutine, yield_for_ever, 0);
    for (int i = 0; i < 3000; i++)
        CHECK(swapcontext(&scheduler, &coroutine) == 0);
}

static void large_break(void)
{
    const intptr_t step = 256 << 20;

    puts("growing");
    char *start = sbrk(0);
    for (int i = 1; i <= 12; i++) {
        CHECK(sbrk(step) == start + (i - 1) * step);
        start[i * step - 1] = 1;
    }
    CHECK(brk(start) == 0 && sbrk(step) == start);
    printf("released memory reads %d\n", start[step - 1]);
}

static void gs_segment(void)
{
    static long cell = 42;
    long *base = &cell, sum = 0, value;

    CHECK(syscall(SYS_arch_prctl, ARCH_GET_GS, &base) == 0 && base == NULL);
    CHECK(syscall(SYS_arch_prctl, ARCH_SET_GS, &cell) == 0);
    CHECK(syscall(SYS_arch_prctl, ARCH_GET_GS, &base) == 0 && base == &cell);
    for (int i = 0; i < 3000; i++) {
        __asm__ volatile("mov %%gs:0, %0" : "=r"(value));
        sum += value;
    }
    printf("%ld\n", sum);
}

static void *print_stack_bounds(void *unused)
{
    pthread_attr_t attributes;
    void *bottom;
    size_t size;

    CHECK(pthread_getattr_np(pthread_self(), &attributes) == 0);
    pthread_attr_getstack(&attributes, &bottom, &size);
    printf("inside %d\n", (uintptr_t)&size - (uintptr_t)bottom < size);
    return unused;
}

static void stack_bounds(void)
{
    print_stack_bounds(NULL);
    join(start_thread(print_stack_bounds, NULL));
}

MAIN(CASE(own_file), CASE(command_line), CASE(environment), CASE(descriptors), CASE(leaves),
     CASE(closes_everything), CASE(takes_every_descriptor), CASE(changes_directory),
     CASE(changes_user), CASE(clears_environment), CASE(lowers_limits), CASE(coroutines),
     CASE(large_break), CASE(gs_segment), CASE(stack_bounds))
