/* Works, says "ready PID", and waits to be signalled. */
#include <fcntl.h>

#include "cases.h"

static void get_ready(void)
{
    call_leaf(200);
    printf("ready %d\n", getpid());
}

static void busy(void)
{
    get_ready();
    for (;;)
        continue;
}

static volatile sig_atomic_t received[NSIG];

static void note(int number, siginfo_t *info, void *context)
{
    (void)info, (void)context;
    received[number]++;
    (void)!write(STDOUT_FILENO, "caught\n", 7);
}

/* Counts signals until a line arrives. */
static void catching(void)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGTERM, SIGTSTP, SIGUSR1};

    for (size_t i = 0; i < LENGTH(numbers); i++)
        handle(numbers[i], note, SA_RESTART);
    get_ready();
    getchar();
    for (size_t i = 0; i < LENGTH(numbers); i++)
        printf("%s=%d ", sigabbrev_np(numbers[i]), received[numbers[i]]);
    puts("end");
}

static void echoing(void)
{
    char line[64];

    get_ready();
    CHECK(fgets(line, sizeof line, stdin) != NULL);
    printf("foreground=%d read=%s", tcgetpgrp(STDIN_FILENO) == getpgrp(), line);
}

static void stopping(void)
{
    get_ready();
    raise(SIGSTOP);
    puts("continued");
}

/* Its exit status has a bit for each standard descriptor that is closed. */
static void closed_streams(void)
{
    int closed = 0;

    for (int fd = 0; fd < 3; fd++)
        closed |= (fcntl(fd, F_GETFD) < 0) << fd;
    exit(closed);
}

static void inheritance(void)
{
    sigset_t mask;

    sigprocmask(SIG_BLOCK, NULL, &mask);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action = {0};

        sigaction(number, NULL, &action);
        if (action.sa_handler != SIG_DFL)
            printf("%d is %s\n", number, action.sa_handler == SIG_IGN ? "ignored" : "handled");
        if (sigismember(&mask, number) == 1)
            printf("%d is blocked\n", number);
    }
    exit(3);
}

MAIN(CASE(busy), CASE(catching), CASE(echoing), CASE(stopping), CASE(closed_streams),
     CASE(inheritance))
