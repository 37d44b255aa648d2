/* Makes the system calls that a tracer's interruptions can spoil. Prints each one that was. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define SIZE (1 << 20)
#define TRANSFERS 30

static unsigned char pattern[SIZE], received[SIZE];
static int failures;

static void expect(const char *call, long result, long expected)
{
    if (result != expected && failures++ < 10)
        printf("%s gave %ld (%s), not %ld\n", call, result, strerror(errno), expected);
}

static void wait_briefly(void)
{
    struct epoll_event event;
    int poller = epoll_create1(0);
    sigset_t none;

    sigemptyset(&none);
    for (int i = 0; i < 150; i++) {
        expect("epoll_wait", epoll_wait(poller, &event, 1, 1), 0);
        sigtimedwait(&none, NULL, &(struct timespec){.tv_nsec = 100000});
        expect("sigtimedwait", errno, EAGAIN);
    }
}

static void read_devices(void)
{
    int zero = open("/dev/zero", O_RDONLY);
    struct iovec halves[] = {{received, SIZE / 2}, {received + SIZE / 2, SIZE / 2}};

    for (int i = 0; i < TRANSFERS; i++) {
        expect("getrandom", getrandom(received, SIZE, 0), SIZE);
        expect("read", read(zero, received, SIZE), SIZE);
        expect("readv", readv(zero, halves, 2), SIZE);
    }
}

static void send_and_receive(void)
{
    struct iovec parts[] = {{pattern, 1000},
                            {pattern + 1000, SIZE / 2},
                            {NULL, 0},
                            {pattern + 1000 + SIZE / 2, SIZE / 2 - 1000}};
    int ends[2], status;

    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    if (fork() == 0) {
        for (int i = 0; i < TRANSFERS; i++) {
            expect("write", write(ends[1], pattern, SIZE), SIZE);
            expect("writev", writev(ends[1], parts, 4), SIZE);
            expect("sendmsg",
                   sendmsg(ends[1], &(struct msghdr){.msg_iov = parts, .msg_iovlen = 4}, 0), SIZE);
        }
        _exit(failures > 0);
    }
    close(ends[1]);
    for (int i = 0; i < 3 * TRANSFERS; i++) {
        expect("recv", recv(ends[0], received, SIZE, MSG_WAITALL), SIZE);
        expect("memcmp", memcmp(received, pattern, SIZE), 0);
    }
    expect("the last recv", recv(ends[0], received, SIZE, 0), 0);
    wait(&status);
    expect("the sender", status, 0);
}

static void do_nothing(int number)
{
    (void)number;
}

/* An ignored signal must neither end a wait nor put its end off; a handled one must end it. */
static void wait_through_signals(void)
{
    struct itimerval often = {{.tv_usec = 5000}, {.tv_usec = 5000}};
    struct epoll_event event;
    int poller = epoll_create1(0);

    signal(SIGALRM, SIG_IGN);
    setitimer(ITIMER_REAL, &often, NULL);
    pid_t parent = getpid(), child = fork();
    if (child == 0) {
        while (getppid() == parent && kill(parent, SIGWINCH) == 0)
            usleep(5000);
        _exit(0);
    }
    expect("epoll_wait among ignored signals", epoll_wait(poller, &event, 1, 100), 0);
    signal(SIGALRM, do_nothing);
    setitimer(ITIMER_REAL, &often, NULL);
    for (int i = 0; i < 10; i++) {
        epoll_wait(poller, &event, 1, -1);
        expect("epoll_wait among handled signals", errno, EINTR);
    }
    kill(child, SIGKILL);
}

int main(void)
{
    setvbuf(stdout, NULL, _IONBF, 0);
    for (unsigned i = 0; i < SIZE; i++)
        pattern[i] = (unsigned char)(i % 251);
    wait_briefly();
    read_devices();
    send_and_receive();
    wait_through_signals();
    return failures > 0;
}
