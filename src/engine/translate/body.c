#include "engine/translate/body.h"

#include <sys/mman.h>

#include "engine/core/mappings.h"
#include "engine/core/recorder.h"
#include "engine/core/switch.h"
#include "engine/translate/pages.h"
#include "engine/translate/rseq.h"
#include "engine/translate/stacks.h"

struct slot_user {
    struct body *body;
    struct slot_user *next;
};

static uint32_t next_number;
static struct slot_user *slot_users;

void bodies_reset(void)
{
    next_number = 0;
    slot_users = NULL;
}

static void add_instruction(struct run_size *size, struct shape shape)
{
    size->bytes = (uint16_t)(size->bytes + shape.length);
    size->instructions++;
    size->loads = (uint8_t)(size->loads + shape.load);
    size->stores = (uint8_t)(size->stores + shape.store);
}

static struct body *body_new(struct block *block, const uint8_t *code, struct run_size size,
                             enum run_ending ending, uint32_t mapping)
{
    struct body *body = heap_allocate(sizeof *body);
    struct block_entry *entry =
        record_append(ENTRY_BLOCK, offsetof(struct block_entry, code) + size.bytes);

    entry->mapping = mapping;
    entry->address = block->address;
    entry->counter = counter_new(amounts_of(size, ending));
    entry->ending = (uint8_t)ending;
    entry->target_mapping = RECORD_NONE;
    entry->size = size;
    memcpy(entry->code, code, size.bytes);
    body->node.body = body;
    body->block = block;
    body->entry = entry;
    body->number = next_number++;
    return body;
}

static void set_target(struct block_entry *entry, uint64_t target, const struct mapping *mapping)
{
    if (!mapping || target < mapping->start || target >= mapping->end)
        mapping = mapping_at(target);
    if (!mapping || !(mapping->protection & PROT_EXEC))
        return;
    entry->target = target;
    entry->target_mapping = source_number(mapping->source);
}

static void note_slot(const struct body *body)
{
    uint64_t target = 0;

    if (guarded_read(&target, (void *)(body_end(body) + (uint64_t)body->entry->slot)))
        set_target(body->entry, target, NULL);
}

void bodies_note_slots(void)
{
    for (struct slot_user **user = &slot_users; *user;) {
        if ((*user)->body->dead) {
            *user = (*user)->next;
        } else {
            note_slot((*user)->body);
            user = &(*user)->next;
        }
    }
}

static void describe_ending(struct body *body, struct shape last, const struct mapping *mapping)
{
    struct block_entry *entry = body->entry;
    const uint8_t *end = entry->code + entry->size.bytes;
    enum operation operation = last.operation;

    body->operation = last.operation;
    entry->rep = operation == OP_REP;
    if (operation == OP_CONDITIONAL || operation == OP_REP)
        counter_new((struct amounts){0});
    if (has_target(body)) {
        int64_t distance = last.length - last.field == 1 ? (int8_t)end[-1] : read_int32(end - 4);

        entry->target = body_end(body) + (uint64_t)distance;
        block_prefetch(entry->target);
        set_target(entry, entry->target, mapping);
    }
    if ((operation == OP_INDIRECT_JUMP || operation == OP_INDIRECT_CALL) && last.rip_relative &&
        mapping->source) {
        struct slot_user *user = heap_allocate(sizeof *user);

        *user = (struct slot_user){body, slot_users};
        slot_users = user;
        entry->slot = read_int32(end - 4);
        note_slot(body);
    }
}

static bool is_changeable(const struct mapping *mapping)
{
    return mapping->aliased || (mapping->protection & PROT_WRITE);
}

/* A body starts no instruction beyond its mapping, but its last one may reach into the next. */
static uint64_t fetchable_bytes(const struct mapping *mapping, uint64_t address, bool *changeable)
{
    const struct mapping *next;

    *changeable = is_changeable(mapping);
    if (mapping->end - address >= MAX_BLOCK_BYTES)
        return MAX_BLOCK_BYTES;
    next = mapping_at(mapping->end);
    if (!next || !(next->protection & PROT_EXEC))
        return mapping->end - address;
    *changeable |= is_changeable(next);
    return MAX_BLOCK_BYTES;
}

/* Each instruction waits for the length of the one before, which inlining gives sooner. */
__attribute__((flatten)) static struct run_size
list_instructions(const uint8_t *code, uint64_t address, uint64_t available, uint64_t end,
                  bool changeable, struct listing *listing)
{
    struct run_size size = {0};

    listing->count = 0;
    while (listing->count < MAX_BLOCK_INSTRUCTIONS && address + size.bytes < end) {
        struct shape shape = shape_of(code + size.bytes, available - size.bytes);

        if (runs_in_engine(shape) && listing->count)
            break;
        if (shape.takes_address && rseq_notice(shape, code + size.bytes, address + size.bytes)) {
            end = smaller(end, rseq_block_limit(address));
            size = (struct run_size){0};
            listing->count = 0;
            continue;
        }
        listing->shapes[listing->count++] = shape;
        add_instruction(&size, shape);
        /* A store may rewrite the very next instruction, which must then be checked again. */
        if (shape.operation != OP_PLAIN || (changeable && shape.store))
            break;
    }
    return size;
}

struct body *body_read(struct block *block, struct listing *listing)
{
    const struct mapping *mapping = mapping_at(block->address);
    const uint8_t *code = (const uint8_t *)block->address;
    uint8_t copy[MAX_BLOCK_BYTES];
    struct place *place = NULL;
    uint64_t available;
    uint64_t end;
    bool changeable;
    struct run_size size;
    struct body *body;

    listing->shapes[0] = (struct shape){.operation = OP_UNFETCHABLE};
    if (!mapping || !(mapping->protection & PROT_EXEC))
        return NULL;
    available = fetchable_bytes(mapping, block->address, &changeable);
    if (changeable) {
        if (!guarded_copy(copy, code, available))
            available = smaller(available, PAGE_BYTES - block->address % PAGE_BYTES);
        if (available < MAX_BLOCK_BYTES && !guarded_copy(copy, code, available))
            return NULL;
        code = copy;
    }
    end = smaller(mapping->end, block->address + MAX_BLOCK_BYTES - LONGEST_INSTRUCTION);
    end = smaller(end, rseq_block_limit(block->address));
    if (options.stacks || options.only) {
        place = heap_allocate(sizeof *place);
        *place = place_of_address(block->address, mapping->source, &end);
    }
    size = list_instructions(code, block->address, available, end, changeable, listing);
    if (listing->shapes[0].operation > OP_EMULATED)
        return NULL;
    body = body_new(block, code, size, shape_ending(listing->shapes[listing->count - 1]),
                    source_number(mapping->source));
    body->place = place;
    body->changeable = changeable;
    for (unsigned i = 0; i < listing->count; i++)
        body->wants_r10_r11 |= listing->shapes[i].wants_r10_r11;
    body->restartable = rseq_abort_address(block->address) != 0;
    describe_ending(body, listing->shapes[listing->count - 1], mapping);
    record_publish();
    pages_add(body);
    return block->body = body;
}

/* The log goes on beyond the code, and what is there makes no difference. */
static struct shape recorded_shape(const struct block_entry *entry, unsigned offset)
{
    return shape_of(entry->code + offset, LONGEST_INSTRUCTION);
}

void body_list(const struct body *body, struct listing *listing)
{
    const struct block_entry *entry = body->entry;
    unsigned offset = 0;

    listing->count = 0;
    do {
        listing->shapes[listing->count] = recorded_shape(entry, offset);
        offset += listing->shapes[listing->count].length;
    } while (++listing->count < entry->size.instructions);
}

struct run_size body_prefix_size(const struct body *body, unsigned offset)
{
    const struct block_entry *entry = body->entry;
    struct run_size size = {0};

    while (size.bytes < offset)
        add_instruction(&size, recorded_shape(entry, size.bytes));
    return size;
}

struct body *body_shortened(const struct body *body, struct run_size size)
{
    struct body *shortened =
        body_new(body->block, body->entry->code, size, ENDS_FALLING, body->entry->mapping);

    shortened->place = body->place;
    shortened->wants_r10_r11 = body->wants_r10_r11;
    record_publish();
    return shortened;
}

bool body_is_current(const struct body *body)
{
    return !body->changeable ||
           memcmp(body->entry->code, (void *)body->block->address, body->entry->size.bytes) == 0;
}
