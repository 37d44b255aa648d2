#include "engine/translate/first_tier.h"

#include "engine/core/recorder.h"
#include "engine/translate/body.h"
#include "engine/translate/emit.h"
#include "engine/translate/returns.h"
#include "engine/translate/rewrite.h"
#include "engine/translate/rseq.h"
#include "engine/translate/stacks.h"

#define BLOCKS_AHEAD 32U

/* Loads the next piece of the program's code, at r11 + offset, into rcx. */
static uint64_t emit_load_piece(const uint8_t *code, unsigned offset, unsigned size)
{
    uint64_t expected = 0;

    emit_byte(0x41);
    if (size == 4)
        emit_byte(0x8b); /* mov ecx */
    else
        EMIT(0x0f, size == 2 ? 0xb7 : 0xb6); /* movzx ecx */
    emit_byte(0x8b);
    emit_32(offset);
    memcpy(&expected, code + offset, size);
    return expected;
}

/* Compares the program's memory with the bytes that were translated, without using the flags. */
static void emit_staleness_check(const struct body *body, const uint8_t *stale)
{
    unsigned size = body->entry->size.bytes;
    unsigned piece;

    emit_constant(R11, body->block->address);
    for (unsigned done = 0; done < size; done += piece) {
        uint64_t expected;

        /* Aligned, since the program may have the processor trap on loads that are not. */
        for (piece = 4; (body->block->address + done) % piece || done + piece > size;)
            piece /= 2;
        expected = emit_load_piece(body->entry->code, done, piece);
        EMIT(0x8d, 0x89); /* lea ecx, [rcx - expected] */
        emit_32(-expected);
        EMIT(0xe3, 5); /* jrcxz over the jump */
        emit_branch(CONDITION_ALWAYS, stale);
    }
}

static void emit_hot_check(const uint8_t *hot)
{
    if (options.eager)
        EMIT(0x8d, 0x0c, 0xcd, 0, 0, 0, 0, 0x8d, 0x0c, 0xcd, 0, 0, 0, 0); /* ecx *= 64 */
    EMIT(0x0f, 0xb6, 0xc9);                                               /* movzx ecx, cl */
    if (out + 2 - hot <= 128) {
        emit_byte(0xe3); /* jrcxz hot */
        emit_byte((unsigned)(hot - out - 1));
    } else {
        EMIT(0xe3, 2, 0xeb, 5);
        emit_branch(CONDITION_ALWAYS, hot);
    }
}

/* Returns the entry. */
static const uint8_t *emit_prologue(const struct body *body)
{
    const uint8_t *stale = out;
    const uint8_t *hot;
    const uint8_t *entry;

    if (body->changeable)
        emit_exit_returning_rcx(heap_reference(body) | EXIT_STALE);
    hot = out;
    emit_exit_returning_rcx(heap_reference(body) | EXIT_HOT);
    entry = out;
    emit_arrival(body->place);
    emit_borrow_rcx();
    if (body->changeable)
        emit_staleness_check(body, stale);
    emit_count_through(RCX, body->entry->counter);
    if (!body->restartable && !options.never_hot)
        emit_hot_check(hot);
    emit_return_rcx();
    return entry;
}

static void emit_call(const struct node *node, struct block *callee, struct block *return_site)
{
    uint8_t *indirect = callee ? NULL : emit_branch(CONDITION_CALL, out);

    if (callee)
        emit_link(CONDITION_CALL, callee, node);
    emit_return_pad(return_site->address);
    emit_return_to(node->body->place);
    emit_link(CONDITION_ALWAYS, return_site, NULL);
    if (indirect) {
        patch_branch(indirect, out);
        emit_indirect_call_entry(return_site->address);
    }
}

static void emit_ending(const struct cursor *cursor, struct shape last)
{
    const struct body *body = cursor->node->body;
    unsigned condition =
        is_branch(last.operation) ? rewrite_branch(cursor, last) : CONDITION_ALWAYS;
    struct block *taken = body->taken ? heap_object(body->taken) : NULL;

    if (condition == CONDITION_CALL) {
        emit_call(cursor->node, taken, heap_object(body->next));
        return;
    }
    if (taken)
        emit_link(condition, taken, cursor->node);
    if (last.operation == OP_CONDITIONAL)
        emit_count_through(R11, body->entry->counter + 1);
    if (body->next)
        emit_link(CONDITION_ALWAYS, heap_object(body->next), cursor->node);
}

static void emit_body(struct body *body, const struct listing *listing)
{
    struct shape last = listing->shapes[listing->count - 1];
    struct cursor cursor = {&body->node, 0, MARK_COUNTED, body->wants_r10_r11};
    unsigned plain = listing->count - is_branch(last.operation);

    if (can_fall(body) || is_call(body))
        body->next = heap_reference(block_at(body_end(body)));
    if (has_target(body))
        body->taken = heap_reference(block_at(body->entry->target));
    if (body->operation == OP_CALL)
        block_expect_calls(heap_object(body->taken));
    emit_into(&cache.cold);
    body->code = emit_prologue(body);
    if (body->wants_r10_r11) {
        emit_lend();
        cursor.flags |= MARK_LENT;
    }
    if (body->restartable)
        rewrite_restartable(&cursor, last);
    else
        rewrite_instructions(&cursor, listing->shapes, plain);
    if (body->wants_r10_r11)
        emit_take_back();
    cursor.flags = MARK_COUNTED;
    emit_ending(&cursor, last);
    emit_into(NULL);
}

static enum operation translate_one(struct block *block)
{
    struct listing listing;
    struct body *body;

    block_prefetch(block->address);
    cache_prefetch();
    body = body_read(block, &listing);
    if (!body || runs_in_engine(listing.shapes[0]))
        return listing.shapes[0].operation;
    emit_body(body, &listing);
    block_move_entry(block, body->code, NULL, false);
    if (options.trace)
        trace("block 0x%lx, %d bytes, at 0x%lx", block->address, body->entry->size.bytes,
              (uint64_t)body->code);
    return body->operation;
}

/* Code that is all but sure to run next is translated at once, which saves a trip to the engine. */
enum operation translate_block(struct block *block)
{
    struct block *queue[BLOCKS_AHEAD + 2] = {block};
    enum operation operation = translate_one(block);
    unsigned count = 1;

    for (unsigned i = 0; i < count && count < BLOCKS_AHEAD && cache_has_room(4); i++) {
        const struct body *body = queue[i]->body;

        if (!body || body->changeable || body->restartable || body->operation == OP_CONDITIONAL ||
            body->operation == OP_BREAKPOINT)
            continue;
        for (unsigned side = 0; side < 2; side++) {
            uint32_t reference = side ? body->next : body->taken;
            struct block *next = heap_object(reference);

            if (reference && !next->body) {
                translate_one(next);
                queue[count++] = next;
            }
        }
    }
    return operation;
}
