/* System calls that change what code there is. They run under the lock, so that the engine's map
 * of memory never disagrees with the kernel's. */
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>

#include "engine/core/mappings.h"
#include "engine/kernel/syscalls.h"
#include "engine/pin/pin.h"
#include "engine/pmu/event.h"
#include "engine/translate/lookup.h"
#include "engine/translate/pages.h"
#include "engine/translate/rseq.h"

#define ACCESS (PROT_READ | PROT_WRITE | PROT_EXEC)

static uint64_t break_start, program_break;
static uint64_t stack_start, stack_end;

void break_start_at(uint64_t address)
{
    break_start = program_break = address;
}

void stack_lies_at(uint64_t start, uint64_t end)
{
    stack_start = start;
    stack_end = end;
}

static long make(const struct call *call)
{
    const uint64_t *a = call->arguments;

    if (pinned & PIN_LAYOUT)
        return layout_make(call);
    return raw_syscall(call->number, (long)a[0], (long)a[1], (long)a[2], (long)a[3], (long)a[4],
                       (long)a[5]);
}

static uint64_t end_of(uint64_t start, uint64_t size)
{
    uint64_t end = start + align_up(size, PAGE_BYTES);

    return end < start ? start : end;
}

/* Before the memory is replaced or taken away, while it can still be read. */
static void vacate(uint64_t start, uint64_t end)
{
    if (start % PAGE_BYTES || start == end)
        return;
    if (cache_memory_overlaps(start, end) || lookup_memory_overlaps(start, end) ||
        thread_memory_overlaps(start, end))
        give_up("the program takes over memory at 0x%lx that the translator uses; use --step",
                start);
    pages_invalidate(start, end);
    rseq_forget(start, end);
}

static void unmapped(uint64_t start, uint64_t end)
{
    mappings_remove(start, end);
    events_drop_mappings(start, end);
}

/* The engine has to read code, which some processors can otherwise forbid. */
static uint64_t readable_if_executable(uint64_t protection)
{
    return protection & PROT_EXEC ? protection | PROT_READ : protection;
}

long handle_brk(struct call *call)
{
    uint64_t wanted = call->arguments[0];
    uint64_t old_end;
    uint64_t new_end = align_up(wanted, PAGE_BYTES);
    long result = 0;

    engine_lock();
    old_end = align_up(program_break, PAGE_BYTES);
    if (wanted < break_start || new_end < wanted) {
        result = -ENOMEM;
    } else if (new_end > old_end) {
        result = sys(mmap, old_end, new_end - old_end, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    } else if (new_end < old_end) {
        vacate(new_end, old_end);
        mappings_remove(new_end, old_end);
        result = sys(munmap, new_end, old_end - new_end);
    }
    if (!sys_failed(result))
        program_break = wanted;
    result = (long)program_break;
    engine_unlock();
    return result;
}

static struct mapping describe_mmap(const struct call *call, uint64_t start)
{
    uint64_t flags = call->arguments[3];
    struct mapping mapping = {
        .start = start,
        .end = end_of(start, call->arguments[1]),
        .protection = (int)call->arguments[2] & ACCESS,
        .aliased = (flags & MAP_TYPE) != MAP_PRIVATE,
        .stack = flags & (MAP_STACK | MAP_GROWSDOWN),
    };

    if (flags & MAP_ANONYMOUS)
        return mapping;
    if (mapping.protection & PROT_EXEC)
        mapping.source = source_of_file((int)call->arguments[4], start, call->arguments[5]);
    /* Even a private mapping shows writes to its file. Those to a library are a fault anyway. */
    mapping.aliased |= !mapping.source;
    return mapping;
}

long handle_mmap(struct call *call)
{
    long result;

    call->arguments[2] = readable_if_executable(call->arguments[2]);
    engine_lock();
    if ((call->arguments[3] & (MAP_FIXED | MAP_FIXED_NOREPLACE)) == MAP_FIXED)
        vacate(call->arguments[0], end_of(call->arguments[0], call->arguments[1]));
    result = make(call);
    if (!sys_failed(result))
        mappings_add(describe_mmap(call, (uint64_t)result));
    engine_unlock();
    return result;
}

long handle_munmap(struct call *call)
{
    uint64_t start = call->arguments[0];
    uint64_t end = end_of(start, call->arguments[1]);
    long result;

    engine_lock();
    vacate(start, end);
    result = make(call);
    if (result == 0)
        unmapped(start, end);
    engine_unlock();
    return result;
}

/* Whether the call would leave all of the range as it is, as compilers' often do. */
static bool has_protection(uint64_t start, uint64_t end, int protection)
{
    while (start < end) {
        const struct mapping *mapping = mapping_at(start);

        if (!mapping || mapping->protection != protection)
            return false;
        start = mapping->end;
    }
    return true;
}

long handle_mprotect(struct call *call)
{
    uint64_t start = call->arguments[0];
    uint64_t end = end_of(start, call->arguments[1]);
    int protection;
    long result;

    call->arguments[2] = readable_if_executable(call->arguments[2]);
    protection = (int)call->arguments[2] & ACCESS;
    engine_lock();
    if (has_protection(start, end, protection))
        pages_unguard(start, end);
    else
        vacate(start, end);
    result = make(call);
    if (result == 0 && start < stack_end && end > stack_start &&
        (call->arguments[2] & PROT_GROWSDOWN))
        mappings_add((struct mapping){stack_start, end, NULL, protection, false, true});
    else if (result == 0)
        mappings_protect(start, end, protection);
    engine_unlock();
    return result;
}

long handle_mremap(struct call *call)
{
    uint64_t start = call->arguments[0];
    uint64_t end = end_of(start, call->arguments[1]);
    struct mapping moved = {0};
    long result;

    engine_lock();
    vacate(start, end);
    if (call->arguments[3] & MREMAP_FIXED)
        vacate(call->arguments[4], end_of(call->arguments[4], call->arguments[2]));
    if (mapping_at(start))
        moved = *mapping_at(start);
    result = make(call);
    if (!sys_failed(result)) {
        if (!(call->arguments[3] & MREMAP_DONTUNMAP))
            mappings_remove(start, end);
        if ((uint64_t)result != start)
            moved.source = NULL;
        moved.start = (uint64_t)result;
        moved.end = end_of(moved.start, call->arguments[2]);
        mappings_add(moved);
    }
    engine_unlock();
    return result;
}

long handle_madvise(struct call *call)
{
    long result;

    if (call->arguments[2] != MADV_DONTNEED && call->arguments[2] != MADV_DONTNEED_LOCKED &&
        call->arguments[2] != MADV_FREE)
        return pass_on(call);
    engine_lock();
    pages_invalidate(call->arguments[0], end_of(call->arguments[0], call->arguments[1]));
    result = make(call);
    engine_unlock();
    return result;
}

long handle_shmat(struct call *call)
{
    struct shmid_ds segment = {0};
    uint64_t flags = call->arguments[2];
    long result;

    engine_lock();
    sys(shmctl, call->arguments[0], IPC_STAT, &segment);
    if (flags & SHM_REMAP)
        vacate(call->arguments[1], end_of(call->arguments[1], segment.shm_segsz));
    result = make(call);
    if (!sys_failed(result))
        mappings_add((struct mapping){
            .start = (uint64_t)result,
            .end = end_of((uint64_t)result, segment.shm_segsz),
            .protection = PROT_READ | (flags & SHM_EXEC ? PROT_EXEC : 0),
            .aliased = true,
        });
    engine_unlock();
    return result;
}

long handle_shmdt(struct call *call)
{
    uint64_t start = call->arguments[0];
    uint64_t end;
    long result;

    engine_lock();
    end = mapping_at(start) ? mapping_at(start)->end : start;
    vacate(start, end);
    result = make(call);
    if (result == 0)
        mappings_remove(start, end);
    engine_unlock();
    return result;
}
