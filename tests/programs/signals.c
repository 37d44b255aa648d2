/* Signals that come from outside the running instruction. faults.c has the others. */
#include <poll.h>
#include <setjmp.h>

#include "cases.h"

static volatile sig_atomic_t signals;

COUNTED static void count_signal(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    signals++;
}

/* Prints the number of ticks to standard error, since it differs from run to run. */
static void leaf_under_timer(void)
{
    handle(SIGALRM, count_signal, 0);
    tick_every(200);
    long result = call_leaf(size_or(100000000));
    tick_every(0);
    printf("%ld\n", result);
    fprintf(stderr, "ticks %d\n", signals);
}

#ifdef __x86_64__
/* Loops until a handler moves it on, and returns the passes that it made. The carry flag is set
 * throughout, and the red zone holds a value; the result is -1 if either is lost. */
long spin(void);
extern char spin_top[], spin_bottom[], spin_exit[];
__asm__(".pushsection .text\n.type spin, @function\n"
        "spin: xor %eax, %eax; movq $77, -128(%rsp); stc\n"
        "spin_top: inc %rax\n"
        "spin_bottom: jc spin_top\n"
        "spin_lost: mov $-1, %rax; ret\n"
        "spin_exit: cmpq $77, -128(%rsp); jne spin_lost; ret\n"
        ".size spin, . - spin\n.popsection");

static volatile long spin_instructions;

static void end_spin(int number, siginfo_t *info, void *context)
{
    greg_t *registers = registers_in(context);
    char *rip = (char *)registers[REG_RIP];

    (void)number, (void)info;
    if ((rip != spin_top && rip != spin_bottom) || ++signals % 4)
        return;
    spin_instructions += 3 + 2 * registers[REG_RAX] - (rip == spin_bottom) + 3;
    registers[REG_RIP] = (greg_t)spin_exit;
}

static void tight_loop(void)
{
    handle(SIGALRM, end_spin, 0);
    tick_every(500);
    for (int i = 0; i < 50; i++)
        CHECK(spin() >= 0);
    tick_every(0);
    fprintf(stderr, "instructions %ld\n", spin_instructions);
}

static sigjmp_buf escape;

static void jump_out(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    siglongjmp(escape, 1);
}

static void long_jump(void)
{
    handle(SIGALRM, jump_out, 0);
    while (signals < 50) {
        if (sigsetjmp(escape, 1) == 0) {
            ualarm(300, 0);
            spin();
        }
        signals = (sig_atomic_t)leaf(signals);
    }
    printf("%d\n", signals);
}
#endif

static void print_state(const char *when)
{
    sigset_t blocked, pending;

    sigprocmask(SIG_BLOCK, NULL, &blocked);
    sigpending(&pending);
    printf("%s: %d handled, blocked", when, signals);
    for (int number = 1; number < 32; number++)
        if (sigismember(&blocked, number))
            printf(" %d%s", number, sigismember(&pending, number) ? " (pending)" : "");
    puts("");
}

static void block_usr2_on_return(int number, siginfo_t *info, void *context)
{
    printf("signal %d, code %d, own %d\n", number, info->si_code, info->si_pid == getpid());
    print_state("in the handler");
    sigaddset(&((ucontext_t *)context)->uc_sigmask, SIGUSR2);
}

static void masks(void)
{
    sigset_t all, none;
    struct sigaction action;

    sigfillset(&all);
    sigemptyset(&none);
    handle(SIGUSR1, count_signal, 0);
    sigprocmask(SIG_SETMASK, &all, NULL);
    raise(SIGUSR1);
    print_state("raised while blocked");
    printf("sigsuspend %d\n", sigsuspend(&none));
    raise(SIGUSR1);
    printf("ppoll %d\n", ppoll(NULL, 0, NULL, &none));
    raise(SIGUSR1);
    print_state("after waiting");
    sigprocmask(SIG_SETMASK, &none, NULL);
    print_state("unblocked");
    handle(SIGUSR1, block_usr2_on_return, 0);
    raise(SIGUSR1);
    handle(SIGUSR1, block_usr2_on_return, (int)(SA_NODEFER | SA_RESETHAND));
    sigaction(SIGUSR1, NULL, &action);
    printf("flags %x, same %d\n", action.sa_flags, action.sa_sigaction == block_usr2_on_return);
    raise(SIGUSR1);
    sigaction(SIGUSR1, NULL, &action);
    printf("reset %d\n", action.sa_handler == SIG_DFL);
    print_state("at the end");
}

static void print_value(int number, siginfo_t *info, void *context)
{
    (void)context;
    printf("%d: %d\n", number - SIGRTMIN, info->si_value.sival_int);
}

/* Uses every real-time signal, in case a translator keeps one for itself. */
static void queued(void)
{
    sigset_t all;

    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    for (int number = SIGRTMAX; number >= SIGRTMIN; number--) {
        handle(number, print_value, 0);
        for (int value = 0; value < 3; value++)
            sigqueue(getpid(), number, (union sigval){.sival_int = value});
    }
    sigprocmask(SIG_UNBLOCK, &all, NULL);
}

static int channel[2];

static void write_on_third_tick(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    if (++signals == 3)
        CHECK(write(channel[1], "x", 1) == 1);
}

static void interrupted_calls(void)
{
    struct timespec left = {0};
    char byte;

    CHECK(pipe(channel) == 0);
    handle(SIGALRM, write_on_third_tick, SA_RESTART);
    tick_every(20000);
    printf("restarted read %zd\n", read(channel[0], &byte, 1));
    CHECK(nanosleep(&(struct timespec){100, 0}, &left) < 0 && errno == EINTR && left.tv_sec > 0);
    handle(SIGALRM, count_signal, 0);
    CHECK(read(channel[0], &byte, 1) < 0 && errno == EINTR);
    signal(SIGALRM, SIG_IGN);
    printf("ignored, poll %d\n", poll(NULL, 0, 60));
    tick_every(0);
}

static void wake_reader(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    CHECK(write(channel[1], "x", 1) == 1);
}

/* Hangs if a signal that comes just before a blocking call is put off until after it. */
static void signal_before_blocking(void)
{
    char byte;

    CHECK(pipe(channel) == 0);
    handle(SIGALRM, wake_reader, SA_RESTART);
    for (unsigned i = 0; i < 5000; i++) {
        ualarm(1 + i % 20, 0);
        for (volatile unsigned wait = 0; wait < i; wait++)
            continue;
        CHECK(read(channel[0], &byte, 1) == 1);
    }
}

static char spare_stack[1 << 16];

static void say_which_stack(int number, siginfo_t *info, void *context)
{
    stack_t stack;
    uintptr_t offset = (uintptr_t)&stack - (uintptr_t)spare_stack;

    (void)info;
    sigaltstack(NULL, &stack);
    printf("on it %d, flags %d, size %zu, saved %zu\n", offset < sizeof spare_stack, stack.ss_flags,
           stack.ss_size, ((ucontext_t *)context)->uc_stack.ss_size);
    if (number == SIGUSR1)
        raise(SIGUSR2);
}

static void alternate_stack(void)
{
    handle(SIGUSR1, say_which_stack, SA_ONSTACK);
    handle(SIGUSR2, say_which_stack, 0);
    raise(SIGUSR1);
    CHECK(sigaltstack(&(stack_t){spare_stack, 0, 100}, NULL) < 0 && errno == ENOMEM);
    CHECK(sigaltstack(&(stack_t){spare_stack, 0, sizeof spare_stack}, NULL) == 0);
    raise(SIGUSR1);
    raise(SIGUSR2);
    CHECK(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0);
    raise(SIGUSR1);
}

static void breakpoints(void)
{
    handle(SIGTRAP, count_signal, 0);
    for (long i = size_or(3000); i > 0; i--)
#ifdef __x86_64__
        __asm__ volatile("int3");
#else
        raise(SIGTRAP);
#endif
    printf("%d\n", signals);
}

static void bad_arguments(void)
{
    void *unmapped = (void *)16;

    CHECK(syscall(SYS_rt_sigaction, SIGUSR1, unmapped, NULL, 8) < 0 && errno == EFAULT);
    CHECK(syscall(SYS_rt_sigaction, SIGUSR1, NULL, unmapped, 8) < 0 && errno == EFAULT);
    CHECK(syscall(SYS_rt_sigaction, 65, NULL, NULL, 8) < 0 && errno == EINVAL);
    CHECK(syscall(SYS_rt_sigaction, SIGUSR1, NULL, NULL, 4) < 0 && errno == EINVAL);
    CHECK(syscall(SYS_rt_sigprocmask, SIG_BLOCK, unmapped, NULL, 8) < 0 && errno == EFAULT);
    CHECK(syscall(SYS_sigaltstack, unmapped, NULL) < 0 && errno == EFAULT);
    CHECK(syscall(SYS_execve, unmapped, NULL, NULL) < 0 && errno == EFAULT);
    CHECK(signal(SIGKILL, SIG_IGN) == SIG_ERR && errno == EINVAL);
}

MAIN(CASE(leaf_under_timer), X86_CASE(tight_loop), X86_CASE(long_jump), CASE(masks), CASE(queued),
     CASE(interrupted_calls), CASE(signal_before_blocking), CASE(alternate_stack),
     CASE(breakpoints), CASE(bad_arguments))
