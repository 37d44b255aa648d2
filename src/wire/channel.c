#include "wire/channel.h"

#include <string.h>
#include <sys/socket.h>

#include "base/raw_syscall.h"

union control {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(CHANNEL_MAX_FDS * sizeof(int))];
};

bool channel_send(int socket, const void *data, size_t size, const int *fds, size_t fd_count)
{
    union control control = {.bytes = {0}};
    struct iovec vector = {(void *)data, size};
    struct msghdr message = {.msg_iov = &vector, .msg_iovlen = 1};

    if (fd_count) {
        control.header.cmsg_len = CMSG_LEN(fd_count * sizeof(int));
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(control.bytes + CMSG_LEN(0), fds, fd_count * sizeof(int));
        message.msg_control = &control;
        message.msg_controllen = CMSG_SPACE(fd_count * sizeof(int));
    }
    return sys(sendmsg, socket, &message, MSG_NOSIGNAL | MSG_DONTWAIT) == (long)size;
}

long channel_receive(int socket, void *data, size_t size, int fds[CHANNEL_MAX_FDS])
{
    union control control = {.bytes = {0}};
    struct iovec vector = {data, size};
    struct msghdr message = {.msg_iov = &vector,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    long result;

    do {
        result = sys(recvmsg, socket, &message, MSG_CMSG_CLOEXEC);
    } while (result == -EINTR);
    for (int i = 0; i < CHANNEL_MAX_FDS; i++)
        fds[i] = -1;
    if (result >= 0 && control.header.cmsg_type == SCM_RIGHTS)
        memcpy(fds, control.bytes + CMSG_LEN(0), control.header.cmsg_len - CMSG_LEN(0));
    return result;
}

void channel_close_all(const int fds[CHANNEL_MAX_FDS])
{
    for (int i = 0; i < CHANNEL_MAX_FDS; i++)
        if (fds[i] >= 0)
            sys(close, fds[i]);
}
