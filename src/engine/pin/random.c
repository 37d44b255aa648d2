/* Random numbers from a seed. The kernel still makes each call, so that errors and lengths are its
 * own, and then its bytes are replaced. */
#include <sys/stat.h>
#include <sys/uio.h>

#include "engine/kernel/program_memory.h"
#include "engine/pin/sources.h"

#define DEVICE_RANDOM 0x108U
#define DEVICE_URANDOM 0x109U
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

/* Descriptors that were seen not to be a random device, to spare each read an fstat. */
static _Atomic bool is_ordinary[1024];

/* The finaliser of SplitMix64. */
uint64_t random_mix(uint64_t value)
{
    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return value ^ value >> 31;
}

uint64_t random_draw(struct thread *thread)
{
    return random_mix(random_mix(++thread->lineage.draws * GOLDEN_RATIO) ^ thread->lineage.key);
}

void random_fill(struct thread *thread, uint64_t address, uint64_t size)
{
    uint64_t words[64];

    for (uint64_t done = 0; done < size; done += sizeof words) {
        uint64_t piece = smaller(size - done, sizeof words);

        for (uint64_t i = 0; i * sizeof *words < piece; i++)
            words[i] = random_draw(thread);
        write_program(address + done, words, piece);
    }
}

static void fill_vector(struct thread *thread, uint64_t vector, uint64_t size)
{
    struct iovec piece;

    for (; size && read_program(&piece, vector, sizeof piece); vector += sizeof piece) {
        piece.iov_len = smaller(piece.iov_len, size);
        random_fill(thread, (uint64_t)piece.iov_base, piece.iov_len);
        size -= piece.iov_len;
    }
}

long random_get(struct call *call)
{
    long result = perform_call(call);

    if (!(pinned & PIN_RANDOM))
        note_unpinned(UNPINNED_RANDOM);
    else if (result > 0)
        random_fill(call->thread, call->arguments[0], (uint64_t)result);
    return result;
}

/* Asking at the read finds the device however it was opened, or by whom. */
static bool is_random_device(const struct thread *thread, uint32_t fd)
{
    /* The child of a vfork shares this memory, but has descriptors of its own. */
    bool remembered = fd < LENGTH_OF(is_ordinary) && !thread->vforked;
    struct stat status = {0};

    if ((remembered && is_ordinary[fd]) || sys(fstat, fd, &status) < 0)
        return false;
    if (S_ISCHR(status.st_mode) &&
        (status.st_rdev == DEVICE_RANDOM || status.st_rdev == DEVICE_URANDOM))
        return true;
    if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))
        note_unpinned(UNPINNED_STREAMS);
    if (remembered)
        is_ordinary[fd] = true;
    return false;
}

long random_read(struct call *call)
{
    long result = perform_call(call);

    if (result <= 0 || !is_random_device(call->thread, (uint32_t)call->arguments[0]))
        return result;
    if (!(pinned & PIN_RANDOM))
        note_unpinned(UNPINNED_RANDOM);
    else if (call->number == SYS_read || call->number == SYS_pread64)
        random_fill(call->thread, call->arguments[1], (uint64_t)result);
    else
        fill_vector(call->thread, call->arguments[1], (uint64_t)result);
    return result;
}

/* These bytes would never pass through memory. Callers fall back on read after this error, which
 * is what some kernels give. */
long random_transfer(struct call *call)
{
    uint32_t source = (uint32_t)call->arguments[call->number == SYS_sendfile];

    return (pinned & PIN_RANDOM) && is_random_device(call->thread, source) ? -EINVAL
                                                                           : perform_call(call);
}

void random_forget_descriptors(uint32_t first, uint32_t last)
{
    for (uint32_t fd = first; fd <= last && fd < LENGTH_OF(is_ordinary); fd++)
        is_ordinary[fd] = false;
}
