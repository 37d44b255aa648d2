#include "collect/launch_witness.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Any other request is a signal's number. */
enum {
    START_WATCHING = -1,
    STOP_WATCHING = -2
};

#define WATCH_INTERVAL_MS 50

static pid_t witness = -1;
static int channel = -1;

static bool is_stopped(pid_t pid)
{
    char text[128];

    snprintf(text, sizeof text, "/proc/%d/stat", pid);
    int fd = open(text, O_RDONLY);
    if (fd < 0)
        return true;
    ssize_t size = read(fd, text, sizeof text - 1);
    close(fd);
    text[size > 0 ? size : 0] = '\0';

    const char *name_end = strrchr(text, ')');
    return !name_end || name_end[2] == 'T' || name_end[2] == 't';
}

static bool take_pending(int signal_number)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, signal_number);
    return sigtimedwait(&set, NULL, &(struct timespec){0}) == signal_number;
}

/* Reads requests from descriptor 0 until tare is gone. */
static _Noreturn void serve(pid_t program)
{
    pid_t tare = getppid();
    bool watching = false;

    for (;;) {
        struct pollfd requests = {.fd = 0, .events = POLLIN};
        int request;

        if (poll(&requests, 1, watching ? WATCH_INTERVAL_MS : -1) == 0) {
            if (!is_stopped(program))
                kill(tare, SIGCONT);
            continue;
        }
        if (read(0, &request, sizeof request) != sizeof request)
            _exit(0);
        if (request < 0)
            watching = request == START_WATCHING;
        bool answer = request > 0 && take_pending(request);
        send(0, &answer, sizeof answer, MSG_NOSIGNAL);
    }
}

/* An inherited pipe would keep its reader from seeing the end. */
static void keep_only(int fd)
{
    dup2(fd, 0);
    closefrom(1);
}

pid_t witness_start(pid_t program)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return -1;
    /* A fork with no exit signal, so that waiting for all children does not wait for this one. */
    witness = (pid_t)syscall(SYS_clone, 0, 0, 0, 0, 0);
    if (witness == 0) {
        prctl(PR_SET_NAME, "tare-witness");
        keep_only(ends[1]);
        serve(program);
    }
    close(ends[1]);
    channel = ends[0];
    return witness;
}

void witness_end(void)
{
    if (witness > 0 && waitpid(witness, NULL, __WALL | WNOHANG) == 0) {
        kill(witness, SIGKILL);
        waitpid(witness, NULL, __WALL);
    }
    if (channel >= 0)
        close(channel);
    witness = channel = -1;
}

static bool ask(int request)
{
    bool answer = false;

    if (witness > 0 && send(channel, &request, sizeof request, MSG_NOSIGNAL) == sizeof request)
        recv(channel, &answer, sizeof answer, 0);
    return answer;
}

bool witness_received(int signal_number)
{
    return ask(signal_number);
}

void witness_watch_program(bool on)
{
    ask(on ? START_WATCHING : STOP_WATCHING);
}
