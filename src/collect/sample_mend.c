#include "collect/sample_mend.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

#include "base/clock.h"

#define DEV_ZERO makedev(1, 5)
#define DEV_RANDOM makedev(1, 8)
#define DEV_URANDOM makedev(1, 9)
#define EPOLL_TIMEOUT 3             /* which argument */
#define LARGEST_TRANSFER 0x7ff00000 /* near the kernel's limit, calls come back short anyway */

enum shape {
    ONE_BUFFER, /* and its length */
    VECTOR,     /* and its length */
    MESSAGE,    /* and flags */
};

/* The calls that would have moved everything if they had been left alone. */
static const struct transfer {
    uint64_t number, number_for_rest;
    enum shape shape;
    unsigned buffer_argument;
} transfers[] = {
    {SYS_write, SYS_write, ONE_BUFFER, 1},       {SYS_writev, SYS_write, VECTOR, 1},
    {SYS_read, SYS_read, ONE_BUFFER, 1},         {SYS_readv, SYS_read, VECTOR, 1},
    {SYS_pread64, SYS_pread64, ONE_BUFFER, 1},   {SYS_getrandom, SYS_getrandom, ONE_BUFFER, 0},
    {SYS_sendto, SYS_sendto, ONE_BUFFER, 1},     {SYS_sendmsg, SYS_sendto, MESSAGE, 1},
    {SYS_recvfrom, SYS_recvfrom, ONE_BUFFER, 1}, {SYS_recvmsg, SYS_recvfrom, MESSAGE, 1},
};

static bool read_memory(pid_t tid, uint64_t address, void *into, size_t size)
{
    struct iovec local = {into, size}, remote = {(void *)address, size};

    return process_vm_readv(tid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

static bool stat_descriptor(pid_t tid, uint64_t fd, struct stat *status)
{
    char path[64];

    snprintf(path, sizeof path, "/proc/%d/fd/%d", tid, (int)fd);
    return stat(path, status) == 0;
}

/* A datagram ends a call, whatever its flags. */
static bool is_stream_socket(pid_t tid, uint64_t fd)
{
    char path[64], protocol[32] = "";

    snprintf(path, sizeof path, "/proc/%d/fd/%d", tid, (int)fd);
    getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1);
    return strncmp(protocol, "TCP", 3) == 0 || strcmp(protocol, "UNIX-STREAM") == 0;
}

/* Most short reads are natural, and reading again would block. */
static bool was_bound_to_finish(pid_t tid, const struct traced_call *rest)
{
    struct stat status;

    if (rest->number == SYS_recvfrom)
        return (rest->arguments[3] & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL &&
               is_stream_socket(tid, rest->arguments[0]);
    if (rest->number == SYS_getrandom || rest->number == SYS_sendto)
        return true;
    if (!stat_descriptor(tid, rest->arguments[0], &status))
        return false;
    if (rest->number == SYS_write)
        return !S_ISREG(status.st_mode);
    return S_ISCHR(status.st_mode) && (status.st_rdev == DEV_ZERO || status.st_rdev == DEV_RANDOM ||
                                       status.st_rdev == DEV_URANDOM);
}

static void list_buffers(struct mend *mend, pid_t tid, const struct transfer *transfer)
{
    const uint64_t *arguments = &mend->original.arguments[transfer->buffer_argument];
    struct msghdr message = {.msg_iov = (void *)arguments[0], .msg_iovlen = arguments[1]};

    if (transfer->shape == ONE_BUFFER) {
        array_push(&mend->rest, (struct iovec){(void *)arguments[0], arguments[1]});
        return;
    }
    if (transfer->shape == MESSAGE) {
        mend->next.arguments[3] = arguments[1];
        mend->next.arguments[4] = mend->next.arguments[5] = 0;
        if (!read_memory(tid, arguments[0], &message, sizeof message))
            return;
    }
    if (message.msg_iovlen <= IOV_MAX &&
        read_memory(tid, (uint64_t)message.msg_iov, array_reserve(&mend->rest, message.msg_iovlen),
                    message.msg_iovlen * sizeof(struct iovec)))
        mend->rest.count = message.msg_iovlen;
}

/* Takes bytes that were moved off the rest. Returns whether any are left. */
static bool advance(struct mend *mend, size_t moved)
{
    for (; mend->first < mend->rest.count; mend->first++) {
        struct iovec *buffer = &mend->rest.items[mend->first];

        if (moved < buffer->iov_len) {
            *buffer = (struct iovec){(char *)buffer->iov_base + moved, buffer->iov_len - moved};
            mend->next.arguments[mend->buffer_argument] = (uint64_t)buffer->iov_base;
            mend->next.arguments[mend->buffer_argument + 1] = buffer->iov_len;
            return true;
        }
        moved -= buffer->iov_len;
    }
    return false;
}

static bool plan_rest(struct mend *mend, pid_t tid)
{
    for (const struct transfer *transfer = transfers; transfer < transfers + LENGTH(transfers);
         transfer++) {
        if (transfer->number != mend->original.number)
            continue;
        mend->next.number = transfer->number_for_rest;
        mend->buffer_argument = transfer->buffer_argument;
        list_buffers(mend, tid, transfer);
        return advance(mend, (size_t)mend->original.result) &&
               was_bound_to_finish(tid, &mend->next);
    }
    return false;
}

static bool is_timed_epoll_wait(const struct traced_call *call)
{
    bool waits = call->number == SYS_epoll_pwait;
#ifdef SYS_epoll_wait
    waits |= call->number == SYS_epoll_wait;
#endif
    return waits && (int)call->arguments[EPOLL_TIMEOUT] > 0;
}

/* Otherwise a steady stream of ignored signals would put the timeout off for ever. */
static void keep_deadline(struct mend *mend, uint64_t deadline)
{
    uint64_t *timeout = &mend->next.arguments[EPOLL_TIMEOUT], now = monotonic_ns();

    mend->deadline_ns = deadline ? deadline : now + (uint64_t)(uint32_t)*timeout * NS_PER_MS;
    *timeout = mend->deadline_ns > now ? (mend->deadline_ns - now + NS_PER_MS - 1) / NS_PER_MS : 0;
}

void mend_begin(struct mend *mend, pid_t tid, const struct traced_call *call)
{
    uint64_t deadline = mend->deadline_ns;

    mend_free(mend);
    mend->original = mend->next = *call;
    if (call->result == -EINTR && is_timed_epoll_wait(call))
        keep_deadline(mend, deadline);
    /* The descriptor is gone whatever close returns, and sigreturn returns another call's result.
     */
    if (call->result == -EINTR)
        mend->active = call->number != SYS_close && call->number != SYS_rt_sigreturn;
    else if (call->result > 0 && call->result < LARGEST_TRANSFER)
        mend->active = plan_rest(mend, tid);
    if (mend->active)
        traced_call_make(tid, &mend->next);
}

void mend_exited(struct mend *mend, pid_t tid, int64_t result)
{
    bool whole = (uint64_t)result == mend->next.arguments[mend->buffer_argument + 1];

    if (!mend->rest.count)
        mend->original.result = result;
    else if (result > 0)
        mend->original.result += result;
    if (result != -EINTR)
        mend->deadline_ns = 0;
    mend->entered = false;
    mend->active = result > 0 && whole && advance(mend, (size_t)result);
    if (mend->active)
        traced_call_make(tid, &mend->next);
    else
        traced_call_return(tid, &mend->original);
}

void mend_give_up(struct mend *mend, pid_t tid)
{
    if (mend->active)
        traced_call_return(tid, &mend->original);
    mend_free(mend);
}

bool mend_needs_tracer(const struct mend *mend)
{
    return mend->active && mend->rest.count;
}

void mend_free(struct mend *mend)
{
    free(mend->rest.items);
    memset(mend, 0, sizeof *mend);
}
