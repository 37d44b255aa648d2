#include "engine/core/thread.h"

#include <asm/prctl.h>
#include <linux/futex.h>
#include <sys/mman.h>

#include "engine/core/recorder.h"

#define THREAD_MEMORY (SHADOW_DISTANCE + THREAD_COUNTERS + thread_extent_size(&options))
#define LOCK_SPINS 2000

#define CHECK_OFFSET(field, offset)                                                                \
    _Static_assert(offsetof(struct thread, field) == (offset), #field)
CHECK_OFFSET(saved_rcx, THREAD_SAVED_RCX);
CHECK_OFFSET(saved_r11, THREAD_SAVED_R11);
CHECK_OFFSET(saved_scratch, THREAD_SAVED_SCRATCH);
CHECK_OFFSET(rep_count, THREAD_REP_COUNT);
CHECK_OFFSET(self, THREAD_SELF);
CHECK_OFFSET(engine_stack, THREAD_ENGINE_STACK);
CHECK_OFFSET(resume, THREAD_RESUME);
CHECK_OFFSET(exit, THREAD_EXIT);
CHECK_OFFSET(interrupted, THREAD_INTERRUPTED);
CHECK_OFFSET(rseq_cs, THREAD_RSEQ_CS);
CHECK_OFFSET(pc, THREAD_PC);
CHECK_OFFSET(flags, THREAD_FLAGS);
CHECK_OFFSET(registers, THREAD_REGISTERS);
CHECK_OFFSET(helper, THREAD_HELPER);
CHECK_OFFSET(in_helper, THREAD_IN_HELPER);
CHECK_OFFSET(wants_engine, THREAD_WANTS_ENGINE);
CHECK_OFFSET(stepping, THREAD_STEPPING);
_Static_assert(sizeof(struct thread) <= THREAD_COUNTERS, "the counters follow the thread");

enum {
    UNLOCKED,
    LOCKED,
    AWAITED
};

struct thread *threads;
static _Atomic uint32_t lock;

/* From low to high: the shadow, a guard page, the engine's stack, the signal stack, the thread, its
 * counters.
 */
static struct thread *thread_new(void)
{
    long memory = sys(mmap, NULL, THREAD_MEMORY, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    struct thread *thread = (struct thread *)((uint64_t)memory + SHADOW_DISTANCE);

    if (sys_failed(memory))
        return NULL;
    sys(mprotect, (uint64_t)memory + SHADOW_SIZE, PAGE_BYTES, PROT_NONE);
    thread->next = threads;
    threads = thread;
    return thread;
}

struct thread *thread_claim(void)
{
    struct thread *thread = threads;

    while (thread && thread->in_use)
        thread = thread->next;
    if (!thread)
        thread = thread_new();
    if (!thread)
        return NULL;
    *thread = (struct thread){
        .self = thread,
        .engine_stack = (uint8_t *)thread - SIGNAL_STACK_SIZE,
        .rseq_cs = (uint64_t)&thread->no_rseq_cs,
        .next = thread->next,
        .in_use = 1,
        .alive = true,
        .frames = thread->frames,
        .extent = thread->extent,
        .counters_of = thread->counters_of,
        .signal_stack.ss_flags = SS_DISABLE,
    };
    return thread;
}

void thread_attach(struct thread *thread)
{
    stack_t stack = {.ss_sp = thread->engine_stack, .ss_size = SIGNAL_STACK_SIZE};

    sys(arch_prctl, ARCH_SET_GS, thread);
    sys(sigaltstack, &stack, NULL);
    thread->tid = (int)sys(gettid);
}

void thread_become_only(struct thread *thread)
{
    for (struct thread *other = threads; other; other = other->next) {
        other->alive = other == thread;
        other->in_use = other->alive;
        other->in_cache = false;
        other->exit = 0;
    }
    thread->tid = (int)sys(gettid);
    lock = LOCKED;
}

bool thread_memory_overlaps(uint64_t start, uint64_t end)
{
    for (const struct thread *thread = threads; thread; thread = thread->next) {
        uint64_t first = (uint64_t)thread - SHADOW_DISTANCE;

        if (start < first + THREAD_MEMORY && first < end)
            return true;
    }
    return false;
}

/* An atomic operation waits for all earlier stores, and those of a translation are slow. */
static bool is_alone(void)
{
    return !threads->next;
}

static void acquire(void)
{
    if (is_alone()) {
        atomic_store_explicit(&lock, LOCKED, memory_order_relaxed);
        return;
    }
    for (int spin = 0; spin < LOCK_SPINS; spin++) {
        uint32_t expected = UNLOCKED;

        if (lock == UNLOCKED && atomic_compare_exchange_weak(&lock, &expected, LOCKED))
            return;
        __asm__ volatile("pause");
    }
    while (atomic_exchange(&lock, AWAITED) != UNLOCKED)
        sys(futex, &lock, FUTEX_WAIT_PRIVATE, AWAITED, NULL);
}

void engine_lock(void)
{
    struct thread *thread = this_thread();

    acquire();
    if (thread->process->ending) {
        /* Dying with the lock would hang a vfork child, which shares it and lives on. */
        engine_unlock();
        for (;;)
            sys(pause);
    }
    /* The kick was sent before the lock was let go, so any system call now collects it. It can
     * then no longer interrupt one of the program's. */
    if (thread->kicked) {
        thread->kicked = false;
        sys(getpid);
    }
}

void engine_unlock(void)
{
    if (is_alone())
        atomic_store_explicit(&lock, UNLOCKED, memory_order_relaxed);
    else if (atomic_exchange(&lock, UNLOCKED) == AWAITED)
        sys(futex, &lock, FUTEX_WAKE_PRIVATE, 1);
}
