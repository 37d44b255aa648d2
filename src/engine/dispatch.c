/* Where a thread goes whenever translated code cannot carry on by itself. */
#include <sys/mman.h>

#include "engine/core/mappings.h"
#include "engine/core/recorder.h"
#include "engine/core/switch.h"
#include "engine/kernel/emulate.h"
#include "engine/kernel/signals.h"
#include "engine/kernel/syscalls.h"
#include "engine/pmu/counter.h"
#include "engine/translate/body.h"
#include "engine/translate/first_tier.h"
#include "engine/translate/lookup.h"
#include "engine/translate/pages.h"
#include "engine/translate/rseq.h"
#include "engine/translate/stacks.h"
#include "engine/translate/unit.h"
#include "engine/translate/world.h"

#define VSYSCALL_PAGE 0xffffffffff600000

static void raise_fetch_fault(struct thread *thread)
{
    const struct mapping *mapping = mapping_at(thread->pc);
    uint64_t address = thread->pc;
    unsigned char resident;

    if (align_down(address, PAGE_BYTES) == VSYSCALL_PAGE)
        give_up("the program calls the obsolete vsyscall page; link it with a C library newer "
                "than 2012");
    if (mapping && (mapping->protection & PROT_EXEC) && mapping->end - address < 16)
        address = mapping->end;
    if ((int64_t)address >> 47 != (int64_t)address >> 63)
        raise_fault(thread, SIGSEGV, SI_KERNEL, 0);
    else if (sys(mincore, align_down(address, PAGE_BYTES), 1, &resident) == 0)
        raise_fault(thread, SIGSEGV, SEGV_ACCERR, address);
    else
        raise_fault(thread, SIGSEGV, SEGV_MAPERR, address);
}

static void refuse_instruction(struct thread *thread, enum operation operation)
{
    if (operation == OP_UNSUPPORTED)
        give_up("the instruction at 0x%lx uses the GS register, another code segment or a 32-bit "
                "system call, which the translator cannot follow; use --step",
                thread->pc);
    if (operation == OP_INVALID)
        raise_fault(thread, SIGILL, ILL_ILLOPN, thread->pc);
    else if (operation == OP_TOO_LONG)
        raise_fault(thread, SIGSEGV, SI_KERNEL, 0);
    else
        raise_fetch_fault(thread);
}

/* The block at the thread's pc, with a body. NULL if the thread gets a fault instead. */
static struct block *runnable_block(struct thread *thread)
{
    struct block *block;

    if (!cache_has_room(2) || !stacks_have_room(thread))
        world_flush();
    rseq_prepare_entry(thread);
    block = block_at(thread->pc);
    if (block->body && !block->body->code && !body_is_current(block->body))
        body_invalidate(block->body);
    if (!block->body) {
        enum operation operation = translate_block(block);

        if (!block->body) {
            refuse_instruction(thread, operation);
            return NULL;
        }
    }
    return block;
}

static void count_in_engine(struct thread *thread, const struct body *body, int64_t times)
{
    stacks_arrive(thread);
    tick(thread, body->entry->counter, times);
    stacks_settle(thread);
    if (thread->attachments.count)
        counters_collect(thread);
}

/* It is counted first, since a system call may never return. */
static void run_in_engine(struct thread *thread, const struct body *body)
{
    uint64_t address = thread->pc;
    unsigned length = body->entry->size.bytes;
    const struct block *block;
    bool ran;

    count_in_engine(thread, body, 1);
    if (body->operation == OP_EMULATED) {
        ran = emulate_instruction(thread, body->entry->code, length);
        thread->pc += length;
    } else {
        thread->pc += length - SYSCALL_LENGTH;
        engine_unlock();
        ran = run_syscall(thread);
        engine_lock();
    }
    if (ran)
        return;
    thread->pc = address;
    block = runnable_block(thread);
    if (block)
        count_in_engine(thread, block->body, -1);
}

static void learn_from_exit(struct thread *thread, uint32_t exit)
{
    if ((exit & EXIT_KIND_MASK) == EXIT_HOT)
        unit_consider(thread, heap_object(exit));
    else if ((exit & EXIT_KIND_MASK) == EXIT_STALE)
        body_invalidate(heap_object(exit));
    else if ((exit & EXIT_KIND_MASK) == EXIT_TO_BLOCK)
        rseq_notice_announced(thread);
}

const uint8_t *dispatch(struct thread *thread)
{
    struct block *block = NULL;
    const uint8_t *entry;
    uint32_t exit;

    atomic_store_explicit(&thread->in_cache, false, memory_order_release);
    engine_lock();
    exit = thread->exit;
    thread_settle(thread);
    learn_from_exit(thread, exit);
    while (!block || !block->body->code) {
        if (block) {
            run_in_engine(thread, block->body);
            exit = EXIT_NONE;
        }
        thread->interrupted = thread->wants_engine = false;
        atomic_signal_fence(memory_order_seq_cst);
        if (has_signal(thread)) {
            stacks_arrive(thread);
            engine_unlock();
            deliver_signal(thread);
            engine_lock();
            block = NULL;
            exit = EXIT_NONE;
        } else {
            block = runnable_block(thread);
        }
    }
    if (exit == EXIT_JUMP_MISSED)
        lookup_add(block);
    entry = block->entry;
    atomic_store_explicit(&thread->in_cache, true, memory_order_relaxed);
    engine_unlock();
    return entry;
}
