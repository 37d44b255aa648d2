#include "engine/translate/pages.h"

#include <sys/mman.h>

#include "engine/core/mappings.h"
#include "engine/translate/body.h"
#include "engine/translate/unit.h"
#include "engine/translate/world.h"

#define BUCKETS 4096U

/* Each guard can split a mapping, of which the kernel allows a process about 65,000. */
#define MAX_GUARDS 8192U
#define GUARDABLE (PROT_READ | PROT_WRITE | PROT_EXEC)

struct page {
    uint64_t address;
    struct page *next;
    struct body *bodies; /* that start on it */
    unsigned guard;      /* its index in `guards` plus one, or 0 */
    int rewrites;
};

_Atomic unsigned guarded_page_count;
static uint64_t guards[MAX_GUARDS];
static struct page **buckets;

void pages_reset(void)
{
    buckets = heap_allocate(BUCKETS * sizeof(struct page *));
}

static struct page *page_at(uint64_t address, bool create)
{
    struct page **bucket = &buckets[address / PAGE_BYTES % BUCKETS];
    struct page *page = *bucket;

    address = align_down(address, PAGE_BYTES);
    while (page && page->address != address)
        page = page->next;
    if (page || !create)
        return page;
    page = heap_allocate(sizeof *page);
    page->address = address;
    page->next = *bucket;
    return *bucket = page;
}

void pages_add(struct body *body)
{
    struct page *page = page_at(body->block->address, true);

    body->next_on_page = page->bodies;
    page->bodies = body;
}

/* Another thread could loop in a unit for ever, and never see the new code. */
static void retire_units(const struct body *body, bool *world_stopped)
{
    if (!body->history || !body->history->memberships)
        return;
    if (!*world_stopped)
        world_stop();
    *world_stopped = true;
    units_retire_with(body);
}

static void discard(struct body *body)
{
    body->dead = true;
    body->block->body = NULL;
    block_move_entry(body->block, block_stub(body->block), NULL, false);
}

static void sweep_page(struct page *page, uint64_t start, uint64_t end, bool discarding,
                       bool *world_stopped)
{
    for (struct body **link = &page->bodies; *link;) {
        struct body *body = *link;

        if (body->block->address < end && body_end(body) > start) {
            retire_units(body, world_stopped);
            if (discarding)
                discard(body);
        }
        if (body->dead)
            *link = body->next_on_page;
        else
            link = &body->next_on_page;
    }
}

/* Retires the units that have code from the range, and may discard its first-tier code as well. */
static void sweep(uint64_t start, uint64_t end, bool discarding)
{
    bool world_stopped = false;

    for (uint64_t address = align_down(start - MAX_BLOCK_BYTES, PAGE_BYTES); address < end;
         address += PAGE_BYTES) {
        struct page *page = page_at(address, false);

        if (page)
            sweep_page(page, start, end, discarding, &world_stopped);
    }
}

void body_invalidate(struct body *body)
{
    if (!body->dead)
        sweep(body->block->address, body->block->address + 1, true);
}

void pages_invalidate(uint64_t start, uint64_t end)
{
    pages_unguard(start, end);
    for (const struct mapping *mapping = mapping_from(start); mapping && mapping->start < end;
         mapping = mapping_from(mapping->end)) {
        if (!(mapping->protection & PROT_EXEC))
            continue;
        if (mapping->source)
            bodies_note_slots();
        sweep(larger(start, mapping->start), smaller(end, mapping->end), true);
    }
}

bool pages_could_be_guarded(uint64_t address)
{
    const struct mapping *mapping = mapping_at(address);

    return mapping && mapping->protection == GUARDABLE && !mapping->aliased && !mapping->stack;
}

int pages_rewrites(const struct body *body)
{
    uint64_t last = body_end(body) - 1;

    if (!pages_could_be_guarded(body->block->address) || !pages_could_be_guarded(last))
        return -1;
    return page_at(body->block->address, true)->rewrites;
}

static bool guard(struct page *page)
{
    if (page->guard)
        return true;
    if (guarded_page_count == MAX_GUARDS)
        return false;
    /* The count goes up first, so that a system call that meets the guard knows to try again. */
    page->guard = ++guarded_page_count;
    guards[page->guard - 1] = page->address;
    if (sys(mprotect, page->address, PAGE_BYTES, PROT_READ | PROT_EXEC) == 0)
        return true;
    page->guard = 0;
    guarded_page_count--;
    return false;
}

bool pages_guard(struct body *body)
{
    return guard(page_at(body->block->address, true)) && guard(page_at(body_end(body) - 1, true)) &&
           body_is_current(body);
}

static void unguard(struct page *page)
{
    uint64_t last = guards[guarded_page_count - 1];

    sweep(page->address, page->address + PAGE_BYTES, false);
    sys(mprotect, page->address, PAGE_BYTES, GUARDABLE);
    guards[page->guard - 1] = last;
    page_at(last, false)->guard = page->guard;
    guarded_page_count--;
    page->guard = 0;
    page->rewrites++;
}

bool pages_unguard(uint64_t start, uint64_t end)
{
    unsigned before = guarded_page_count;

    for (unsigned i = before; i > 0; i--)
        if (guards[i - 1] < end && guards[i - 1] + PAGE_BYTES > start)
            unguard(page_at(guards[i - 1], false));
    return guarded_page_count != before;
}

void pages_drop_guards(void)
{
    for (; guarded_page_count; guarded_page_count--)
        sys(mprotect, guards[guarded_page_count - 1], PAGE_BYTES, GUARDABLE);
}
