/* Chooses the address of every mapping, since containers forbid turning randomisation off.
 *
 * The first window is where the kernel puts position-independent programs. It never puts a mapping
 * there by itself, and the sanitizers all accept it as the program's memory. From the top: the
 * stack, the loader, the code cache, then libraries and other mappings going down, with the program
 * among them. The break grows towards them from below. */
#include <sys/mman.h>
#include <sys/shm.h>

#include "engine/core/mappings.h"
#include "engine/pin/sources.h"

#define CACHE_ADDRESS UINT64_C(0x567000000000)
#define LOADER_ADDRESS (CACHE_ADDRESS + MIB(1536))
#define PLACEMENT (MAP_FIXED | MAP_FIXED_NOREPLACE)

struct range {
    uint64_t start, end;
};

static const struct range usual_window = {0x558000000000, CACHE_ADDRESS};
static const struct range overflow_window = {0x300000000000, 0x500000000000};
static const struct range low_window = {0x40000000, 0x7f000000}; /* for MAP_32BIT */

/* Sorted, and merged where they touch. */
static struct range *used;
static size_t used_count, capacity;

/* Replaces the ranges from `first` up to `after` with `count` others. */
static void replace(size_t first, size_t after, const struct range *others, size_t count)
{
    if (used_count + count > capacity) {
        capacity = 2 * capacity + 128;
        used = memcpy(allocate_forever(capacity * sizeof *used), used, used_count * sizeof *used);
    }
    memmove(used + first + count, used + after, (used_count - after) * sizeof *used);
    memcpy(used + first, others, count * sizeof *used);
    used_count += first + count - after;
}

/* The first range that reaches the address or lies above it. */
static size_t index_from(uint64_t address)
{
    size_t low = 0;

    for (size_t high = used_count; low < high;) {
        size_t middle = (low + high) / 2;

        if (used[middle].end < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void note_used(uint64_t start, uint64_t end)
{
    struct range merged = {align_down(start, PAGE_BYTES), align_up(end, PAGE_BYTES)};
    size_t first = index_from(merged.start);
    size_t after = first;

    for (; after < used_count && used[after].start <= merged.end; after++)
        merged = (struct range){smaller(merged.start, used[after].start),
                                larger(merged.end, used[after].end)};
    replace(first, after, &merged, 1);
}

static void note_free(uint64_t start, uint64_t size)
{
    uint64_t end = start + align_up(size, PAGE_BYTES);
    size_t first = index_from(start);
    size_t after = first;
    struct range remains[2];
    size_t count = 0;

    while (after < used_count && used[after].start < end)
        after++;
    if (after == first || !size)
        return;
    if (used[first].start < start)
        remains[count++] = (struct range){used[first].start, start};
    if (used[after - 1].end > end)
        remains[count++] = (struct range){end, used[after - 1].end};
    replace(first, after, remains, count);
}

/* The highest gap that fits, or 0. Like the kernel, it lines whole huge pages up. */
static uint64_t find_gap(struct range window, uint64_t size)
{
    uint64_t alignment = size % HUGE_PAGE_BYTES ? PAGE_BYTES : HUGE_PAGE_BYTES;
    uint64_t top = window.end;

    for (size_t i = smaller(index_from(top) + 1, used_count);; i--) {
        uint64_t start = align_down(top - size, alignment);

        if (top < window.start || size > top - window.start)
            return 0;
        if (!i || used[i - 1].end <= start)
            return start;
        top = smaller(top, used[i - 1].start);
    }
}

static uint64_t choose_address(uint64_t size, bool low)
{
    uint64_t start;

    size = align_up(size, PAGE_BYTES);
    start = find_gap(low ? low_window : usual_window, size);
    return start || low ? start : find_gap(overflow_window, size);
}

/* Holds a place for a call that can only replace memory, not refuse to. 0 if there is none. */
static uint64_t hold_address(uint64_t size)
{
    uint64_t start = choose_address(size, false);

    return start && sys(mmap, start, size, PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == (long)start
               ? start
               : 0;
}

/* The kernel has the last word, so that errors are its own and the program always gets memory. */
static long left_to_kernel(long result)
{
    if (!sys_failed(result))
        note_unpinned(UNPINNED_LAYOUT);
    return result;
}

static long map(const uint64_t *a)
{
    uint64_t start = align_down(a[0], PAGE_BYTES);
    long result = -ENOMEM;

    if (a[3] & PLACEMENT)
        return sys(mmap, a[0], a[1], a[2], a[3], a[4], a[5]);
    if (start)
        result = sys(mmap, start, a[1], a[2], a[3] | MAP_FIXED_NOREPLACE, a[4], a[5]);
    start = sys_failed(result) ? choose_address(a[1], a[3] & MAP_32BIT) : 0;
    if (start)
        result = sys(mmap, start, a[1], a[2], a[3] | MAP_FIXED_NOREPLACE, a[4], a[5]);
    return sys_failed(result) ? left_to_kernel(sys(mmap, a[0], a[1], a[2], a[3], a[4], a[5]))
                              : result;
}

static long remap(const uint64_t *a)
{
    uint64_t start;
    long result = -ENOMEM;

    if ((a[3] & (MREMAP_MAYMOVE | MREMAP_FIXED)) != MREMAP_MAYMOVE)
        return sys(mremap, a[0], a[1], a[2], a[3], a[4]);
    if (a[3] == MREMAP_MAYMOVE && a[1])
        result = sys(mremap, a[0], a[1], a[2], 0);
    start = result == -ENOMEM ? hold_address(a[2]) : 0;
    if (start)
        result = sys(mremap, a[0], a[1], a[2], a[3] | MREMAP_FIXED, start);
    if (start && sys_failed(result))
        sys(munmap, start, a[2]);
    return sys_failed(result) ? left_to_kernel(sys(mremap, a[0], a[1], a[2], a[3], a[4])) : result;
}

static long attach(const uint64_t *a, uint64_t *size)
{
    struct shmid_ds segment = {0};
    uint64_t start;
    long result;

    sys(shmctl, a[0], IPC_STAT, &segment);
    *size = segment.shm_segsz;
    if (a[1] || (a[2] & SHM_REMAP))
        return sys(shmat, a[0], a[1], a[2]);
    start = choose_address(*size, false);
    result = start ? sys(shmat, a[0], start, a[2]) : -ENOMEM;
    return sys_failed(result) ? left_to_kernel(sys(shmat, a[0], 0, a[2])) : result;
}

long layout_make(const struct call *call)
{
    const uint64_t *a = call->arguments;
    uint64_t freed = 0;
    uint64_t taken = 0;
    long result;

    if (call->number == SYS_mmap) {
        taken = a[1];
        result = map(a);
    } else if (call->number == SYS_mremap) {
        freed = a[3] & MREMAP_DONTUNMAP ? 0 : a[1];
        taken = a[2];
        result = remap(a);
    } else if (call->number == SYS_shmat) {
        result = attach(a, &taken);
    } else {
        if (call->number == SYS_munmap)
            freed = a[1];
        else if (call->number == SYS_shmdt && mapping_at(a[0]))
            freed = mapping_at(a[0])->end - a[0];
        result = raw_syscall(call->number, (long)a[0], (long)a[1], (long)a[2], (long)a[3], 0, 0);
    }
    if (freed && !sys_failed(result))
        note_free(a[0], freed);
    if (taken && !sys_failed(result))
        note_used((uint64_t)result, (uint64_t)result + taken);
    return result;
}

uint64_t layout_fit_image(uint64_t wanted, uint64_t size)
{
    uint64_t highest = align_down(CACHE_ADDRESS - MIB(256) - size, HUGE_PAGE_BYTES);

    return wanted < CACHE_ADDRESS ? smaller(wanted, highest) : wanted;
}

/* An image that wants more than a page's alignment is left with reserved space on either side. */
void layout_note_image(const struct elf_image *image)
{
    if (image->bias)
        note_used(image->start - HUGE_PAGE_BYTES, image->end + HUGE_PAGE_BYTES);
}

void *layout_place_cache(uint64_t size)
{
    if (sys(mmap, CACHE_ADDRESS, size, PROT_READ | PROT_WRITE,
            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1,
            0) != (long)CACHE_ADDRESS)
        give_up("cannot put the translator at a fixed address; raise ulimit -v, or leave layout "
                "out of --repeatable");
    return (void *)CACHE_ADDRESS;
}

uint64_t layout_loader_address(void)
{
    return LOADER_ADDRESS;
}
