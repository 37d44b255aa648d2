#include "engine/translate/rseq.h"

#include <linux/rseq.h>

#include "engine/core/mappings.h"
#include "engine/core/switch.h"
#include "engine/translate/emit.h"
#include "engine/translate/first_tier.h"
#include "engine/translate/pages.h"

#define LONGEST_SECTION 4096U

struct section {
    uint64_t start, end, abort;
    struct section *next;
};

static struct section *sections;
static uint32_t signature;
static bool registered;

void rseq_register(struct thread *thread, uint64_t area, uint32_t its_signature)
{
    thread->rseq_cs = area ? area + offsetof(struct rseq, rseq_cs) : (uint64_t)&thread->no_rseq_cs;
    if (area) {
        signature = its_signature;
        registered = true;
    }
}

static const struct section *section_at(uint64_t address)
{
    const struct section *section = sections;

    while (section && (address < section->start || address >= section->end))
        section = section->next;
    return section;
}

/* The signature before the abort address tells a descriptor from any other data. */
static bool learn(uint64_t address)
{
    struct rseq_cs descriptor = {0};
    uint32_t found = 0;
    struct section *section;

    if (!guarded_copy(&descriptor, (void *)address, sizeof descriptor) || descriptor.version ||
        descriptor.post_commit_offset - 1 >= LONGEST_SECTION || !mapping_at(descriptor.start_ip) ||
        !mapping_at(descriptor.abort_ip) || section_at(descriptor.start_ip) ||
        !guarded_copy(&found, (void *)(descriptor.abort_ip - sizeof found), sizeof found) ||
        found != signature)
        return false;
    pages_invalidate(descriptor.start_ip, descriptor.start_ip + descriptor.post_commit_offset);
    section = allocate_forever(sizeof *section);
    *section =
        (struct section){descriptor.start_ip, descriptor.start_ip + descriptor.post_commit_offset,
                         descriptor.abort_ip, sections};
    sections = section;
    return true;
}

bool rseq_notice(struct shape shape, const uint8_t *code, uint64_t address)
{
    uint64_t operand = shape.rip_relative ? relative_operand(shape, code, address)
                                          : (uint32_t)read_int32(code + shape.length - 4);

    /* Most constants are not addresses, and a fault to find that out is slow. */
    return registered && operand % _Alignof(struct rseq_cs) == 0 &&
           (shape.rip_relative || operand - address < MIB(64)) && learn(operand);
}

static uint64_t announced(const struct thread *thread)
{
    uint64_t descriptor = 0;

    guarded_read(&descriptor, (void *)thread->rseq_cs);
    return descriptor;
}

static void abandon(const struct thread *thread)
{
    guarded_copy((void *)thread->rseq_cs, &(uint64_t){0}, sizeof(uint64_t));
}

void rseq_notice_announced(const struct thread *thread)
{
    uint64_t descriptor = announced(thread);

    if (descriptor && !in_cache(descriptor))
        learn(descriptor);
}

void rseq_forget(uint64_t start, uint64_t end)
{
    for (struct section **section = &sections; *section;) {
        if ((*section)->start < end && start < (*section)->end)
            *section = (*section)->next;
        else
            section = &(*section)->next;
    }
}

uint64_t rseq_block_limit(uint64_t address)
{
    uint64_t limit = UINT64_MAX;

    for (const struct section *section = sections; section; section = section->next)
        if (section->end > address)
            limit = smaller(limit, larger(section->start, address + 1));
    return limit;
}

uint64_t rseq_abort_address(uint64_t address)
{
    const struct section *section = section_at(address);

    return section ? section->abort : 0;
}

/* The engine may sleep, which the kernel need not count as being preempted. So it translates the
 * whole section at once, and a thread that came to it from the middle of one starts again. */
void rseq_prepare_entry(struct thread *thread)
{
    const struct section *section = section_at(thread->pc);

    if (!section)
        return;
    if (thread->pc != section->start)
        abandon(thread);
    for (uint64_t address = section->start; address < section->end && cache_has_room(1);) {
        struct block *block = block_at(address);

        if (!block->body)
            translate_block(block);
        if (!block->body)
            break;
        address = body_end(block->body);
    }
}

void rseq_withdraw(const struct thread *thread)
{
    if (in_cache(announced(thread)))
        abandon(thread);
}

/* Swapping in this instruction's descriptor also shows whether the kernel has withdrawn the last
 * one, which it does if it preempts the thread between two ranges. */
void rewrite_restartable(struct cursor *cursor, struct shape shape)
{
    enum reg scratch = shape.rip_relative ? shape.scratch : RAX;
    uint8_t *over = emit_branch(CONDITION_ALWAYS, out);
    struct rseq_cs *descriptor = (struct rseq_cs *)align_up((uint64_t)out, sizeof *descriptor);
    const uint8_t *aborted;
    const uint8_t *end;

    out = (uint8_t *)(descriptor + 1);
    emit_32(signature);
    aborted = out;
    emit_mark(cursor->node, 0, MARK_COUNTED | MARK_SPILLED | MARK_SCRATCH, scratch);
    emit_load(scratch, THREAD_SAVED_SCRATCH);
    emit_load(RCX, THREAD_SAVED_RCX);
    emit_exit(heap_reference(cursor->node->body) | EXIT_ABORTED);

    patch_branch(over, out);
    emit_spill();
    emit_save(scratch, THREAD_SAVED_SCRATCH);
    emit_load(R11, THREAD_RSEQ_CS);
    emit_constant(RCX, (uint64_t)descriptor);
    EMIT(0x49, 0x87, 0x0b); /* xchg [r11], rcx */
    *descriptor = (struct rseq_cs){.start_ip = (uint64_t)out, .abort_ip = (uint64_t)aborted};
    emit_byte(0xe3); /* jrcxz aborted */
    emit_byte((unsigned)(aborted - out - 1));
    emit_unspill();
    end = is_branch(shape.operation) ? out : rewrite_instruction(cursor, shape);
    descriptor->post_commit_offset = (uint64_t)end - descriptor->start_ip;
}
