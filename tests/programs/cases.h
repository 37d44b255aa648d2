/* What the C test programs share. Each holds several cases, and its first argument picks one.
 * A case prints what it observed, so that a test can compare that with a native run. */
#ifndef TARE_TESTS_CASES_H
#define TARE_TESTS_CASES_H

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define PAGE 4096
#define LENGTH(array) (sizeof(array) / sizeof *(array))

/* A function that stays one function, under its own name. */
#ifdef __clang__
#define COUNTED __attribute__((noinline, used))
#else
#define COUNTED __attribute__((noipa, used))
#endif

#define CHECK(condition) check(condition, #condition, __LINE__)

static inline void check(bool holds, const char *text, int line)
{
    if (holds)
        return;
    printf("line %d: %s is false (errno %d)\n", line, text, errno);
    fflush(stdout);
    _exit(1);
}

/* Two instructions, whatever the compiler. */
long leaf(long value);
#ifdef __x86_64__
#define ADD_ONE "lea 1(%rdi), %rax"
#else
#define ADD_ONE "add x0, x0, 1"
#endif
__asm__(".pushsection .text\n"
        ".globl leaf\n.type leaf, @function\n"
        "leaf: .cfi_startproc\n" ADD_ONE "\nret\n.cfi_endproc\n"
        ".size leaf, . - leaf\n.popsection");

COUNTED static long call_leaf(long times)
{
    long value = 0;

    for (long i = 0; i < times; i++)
        value = leaf(value);
    return value;
}

/* The program's arguments. The one after the case's name is a size, for cases that take one. */
static char **arguments;

static inline long size_or(long usual)
{
    return arguments[2] ? strtol(arguments[2], NULL, 10) : usual;
}

static inline void handle(int number, void (*handler)(int, siginfo_t *, void *), int flags)
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags};

    CHECK(sigaction(number, &action, NULL) == 0);
}

#ifdef __x86_64__
static inline greg_t *registers_in(void *context)
{
    return ((ucontext_t *)context)->uc_mcontext.gregs;
}
#endif

/* Sends SIGALRM at this interval; 0 stops it. */
static inline void tick_every(long microseconds)
{
    struct itimerval timer = {{0, microseconds}, {0, microseconds}};

    CHECK(setitimer(ITIMER_REAL, &timer, NULL) == 0);
}

static inline void *map_pages(size_t count, int protection)
{
    void *pages = mmap(NULL, count * PAGE, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    CHECK(pages != MAP_FAILED);
    return pages;
}

static inline pthread_t start_thread(void *(*body)(void *), void *argument)
{
    pthread_t thread;

    CHECK(pthread_create(&thread, NULL, body, argument) == 0);
    return thread;
}

static inline void *join(pthread_t thread)
{
    void *result;

    CHECK(pthread_join(thread, &result) == 0);
    return result;
}

/* Returns the child's status as a shell gives it. */
static inline int reap(pid_t child)
{
    int status = 0;

    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

struct test_case {
    const char *name;
    void (*run)(void);
};

/* clang-format off */
#define CASE(function) {#function, function}
#ifdef __x86_64__
#define X86_CASE CASE
#else
#define X86_CASE(function) {"", abort}
#endif
/* clang-format on */

#define MAIN(...)                                                                                  \
    int main(int argc, char **argv)                                                                \
    {                                                                                              \
        static const struct test_case cases[] = {__VA_ARGS__};                                     \
        return run_case(cases, LENGTH(cases), argc, argv);                                         \
    }

static inline int run_case(const struct test_case *cases, size_t count, int argc, char **argv)
{
    arguments = argv;
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (size_t i = 0; argc > 1 && i < count; i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
            return 0;
        }
    }
    fprintf(stderr, "%s: no such case\n", argv[0]);
    return 2;
}

#endif
