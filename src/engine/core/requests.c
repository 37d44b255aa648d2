#include "engine/core/requests.h"

#include <sys/mman.h>

#include "engine/core/recorder.h"
#include "wire/channel.h"

/* Returns the connection, or -1. */
static int send_request(struct request *request, const int *fds, size_t fd_count, int flags)
{
    long connection =
        ledger->closed ? -1 : sys(socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | flags, 0);
    size_t size = offsetof(struct request, path) + strlen(request->path) + 1;
    long result;

    if (connection < 0)
        return -1;
    memcpy(request->token, ledger->token, sizeof request->token);
    do {
        result = sys(connect, connection, &ledger->address, ledger->address_size);
    } while (result == -EINTR);
    if (result == 0 && channel_send((int)connection, request, size, fds, fd_count))
        return (int)connection;
    sys(close, connection);
    return -1;
}

/* False unless the answer brings that many descriptors. */
static bool ask(struct request *request, int *fds, size_t fd_count)
{
    int connection = send_request(request, NULL, 0, 0);
    int received[CHANNEL_MAX_FDS];
    char byte;

    if (connection < 0)
        return false;
    channel_receive(connection, &byte, 1, received);
    sys(close, connection);
    if (received[fd_count - 1] < 0) {
        channel_close_all(received);
        return false;
    }
    memcpy(fds, received, fd_count * sizeof *fds);
    return true;
}

bool request_engine(int fds[ENGINE_FD_COUNT])
{
    return ask(&(struct request){.kind = REQUEST_ENGINE}, fds, ENGINE_FD_COUNT);
}

void request_keep(enum request_kind kind, int fd)
{
    int connection = send_request(&(struct request){.kind = kind}, &fd, 1,
                                  kind == REQUEST_KEEP_FILE ? SOCK_NONBLOCK : 0);

    if (connection >= 0)
        sys(close, connection);
}

const struct function_start *request_functions(const struct code_origin *origin, const char *path,
                                               size_t *count)
{
    static const struct function_start none;
    struct request request = {.kind = REQUEST_FUNCTIONS, .origin = *origin};
    long size;
    long table;
    int fd;

    format_text(request.path, sizeof request.path, "%s", path);
    *count = 0;
    if (!ask(&request, &fd, 1)) {
        record_warning(
            "the call stacks show %s as one function, since its process could not reach tare",
            path);
        return &none;
    }
    size = sys(lseek, fd, 0, SEEK_END);
    table = sys(mmap, NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    sys(close, fd);
    if (sys_failed(table))
        return &none;
    *count = (size_t)size / sizeof none;
    return (const struct function_start *)table;
}
