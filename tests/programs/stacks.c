/* Call stacks of known shape. Every path of interest ends in leaf, which takes two instructions. */
#include <setjmp.h>

#include "cases.h"

#define PASSES 5000L

/* Keeps the call before it from being a tail call. */
#define RETURN_HERE() __asm__ volatile("" : : : "memory")

COUNTED static void left(void)
{
    call_leaf(1);
    RETURN_HERE();
}

COUNTED static void right(void)
{
    call_leaf(3);
    RETURN_HERE();
}

COUNTED static void two_callers(void)
{
    for (long i = 0; i < PASSES; i++) {
        left();
        right();
    }
    RETURN_HERE();
}

COUNTED static void pointers(void)
{
    static void (*volatile const targets[])(void) = {left, right};
    for (long i = 0; i < 2 * PASSES; i++)
        targets[i % 2]();
    RETURN_HERE();
}

/* NOLINTBEGIN(misc-no-recursion) */
COUNTED static void descend(long depth)
{
    leaf(0);
    if (depth > 1)
        descend(depth - 1);
    RETURN_HERE();
}

static void pong(long depth);

COUNTED static void ping(long depth)
{
    if (depth)
        pong(depth - 1);
    else
        leaf(0);
    RETURN_HERE();
}

COUNTED static void pong(long depth)
{
    ping(depth);
    RETURN_HERE();
}
/* NOLINTEND(misc-no-recursion) */

COUNTED static void recursion(void)
{
    for (long i = 0; i < PASSES; i++)
        descend(3);
    RETURN_HERE();
}

COUNTED static void *descend_far(void *unused)
{
    descend(size_or(100000));
    return unused;
}

COUNTED static void deep(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    CHECK(pthread_attr_init(&attributes) == 0);
    CHECK(pthread_attr_setstacksize(&attributes, 128 << 20) == 0);
    CHECK(pthread_create(&thread, &attributes, descend_far, NULL) == 0);
    join(thread);
}

COUNTED static void mutual(void)
{
    for (long i = 0; i < PASSES; i++)
        ping(2);
    RETURN_HERE();
}

void hop(void);
__asm__(".pushsection .text\n"
        ".type hop, @function\nhop: jmp skip\n.size hop, . - hop\n"
        ".type skip, @function\nskip: lea leaf(%rip), %rax\njmp *%rax\n.size skip, . - skip\n"
        ".popsection");

COUNTED static void tail_calls(void)
{
    for (long i = 0; i < PASSES; i++) {
        hop();
        leaf(0);
    }
    RETURN_HERE();
}

COUNTED static int compare(const void *a, const void *b)
{
    leaf(0);
    return *(const int *)a - *(const int *)b;
}

COUNTED static void library(void)
{
    for (long i = 0; i < PASSES; i++) {
        int pair[] = {2, 1};
        qsort(pair, LENGTH(pair), sizeof *pair, compare);
        getppid();
    }
    RETURN_HERE();
}

static sigjmp_buf landing;

COUNTED static void leap(void)
{
    leaf(0);
    siglongjmp(landing, 1);
}

COUNTED static void run_up(void)
{
    leap();
    RETURN_HERE();
}

COUNTED static void long_jumps(void)
{
    for (volatile long i = 0; i < PASSES; i++) {
        if (!sigsetjmp(landing, 0))
            run_up();
        leaf(0);
    }
    RETURN_HERE();
}

COUNTED static void handler(int number, siginfo_t *info, void *context)
{
    (void)info;
    leaf(0);
    if (number == SIGUSR2)
        siglongjmp(landing, 1);
    if (number == SIGILL)
        registers_in(context)[REG_RIP] += 2;
}

COUNTED static void trap(void)
{
    __asm__ volatile("nop\nud2\nnop");
}

static void use_signal_stack(void *memory, size_t size)
{
    CHECK(sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = size}, NULL) == 0);
}

COUNTED static void signals(void)
{
    handle(SIGILL, handler, SA_ONSTACK);
    for (long i = 0; i < PASSES; i++) {
        trap();
        leaf(0);
    }
    RETURN_HERE();
}

COUNTED static void low_signal_stack(void)
{
    static char memory[64 * PAGE];
    use_signal_stack(memory, sizeof memory);
    signals();
    RETURN_HERE();
}

/* The handler's frames lie above the interrupted ones, as if those had returned. */
COUNTED static void high_signal_stack(void)
{
    char memory[64 * PAGE];
    use_signal_stack(memory, sizeof memory);
    signals();
    RETURN_HERE();
}

COUNTED static void jumps_from_handler(void)
{
    static char memory[64 * PAGE];
    use_signal_stack(memory, sizeof memory);
    handle(SIGUSR2, handler, SA_ONSTACK);
    for (volatile long i = 0; i < PASSES; i++) {
        if (!sigsetjmp(landing, 1))
            raise(SIGUSR2);
        leaf(0);
    }
    RETURN_HERE();
}

COUNTED static void tick(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
}

COUNTED static void timer(void)
{
    handle(SIGALRM, tick, 0);
    tick_every(500);
    for (int i = 0; i < 200; i++)
        two_callers();
    tick_every(0);
    RETURN_HERE();
}

COUNTED static void *worker(void *unused)
{
    two_callers();
    return unused;
}

COUNTED static void threads(void)
{
    pthread_t first = start_thread(worker, NULL);
    pthread_t second = start_thread(worker, NULL);
    join(first);
    join(second);
}

COUNTED static void forks(void)
{
    left();
    pid_t child = fork();
    two_callers();
    if (child == 0)
        _exit(0);
    CHECK(reap(child) == 0);
}

COUNTED static void execs(void)
{
    left();
    execl(arguments[0], arguments[0], "two_callers", NULL);
    CHECK(false);
}

MAIN(CASE(two_callers), CASE(pointers), CASE(recursion), CASE(deep), CASE(mutual), CASE(tail_calls),
     CASE(library), CASE(long_jumps), CASE(signals), CASE(low_signal_stack),
     CASE(high_signal_stack), CASE(jumps_from_handler), CASE(timer), CASE(threads), CASE(forks),
     CASE(execs))
