/* A stopped thread's registers. */
#ifndef TARE_ARCH_AARCH64_REGISTERS_H
#define TARE_ARCH_AARCH64_REGISTERS_H

#include <elf.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/types.h>
#include <sys/uio.h>
#include <sys/user.h>

/* Both return how many bytes of the set they moved, which is 0 on failure. */
static inline size_t registers_get(pid_t tid, long set, void *bytes, size_t size)
{
    struct iovec span = {bytes, size};

    return ptrace(PTRACE_GETREGSET, tid, set, &span) == 0 ? span.iov_len : 0;
}

static inline size_t registers_set(pid_t tid, long set, const void *bytes, size_t size)
{
    struct iovec span = {(void *)bytes, size};

    return ptrace(PTRACE_SETREGSET, tid, set, &span) == 0 ? span.iov_len : 0;
}

#endif
