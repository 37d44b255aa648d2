/* Writes x86-64 instructions at `out`. None changes the flags, unless its comment says so.
 *
 * Between blocks and units, r10 and r11 are the engine's, and the program's values are in the
 * thread. Most code never uses them, so calls, returns and counters get two registers for nothing.
 * They are lent back to the code that does. */
#ifndef TARE_ENGINE_EMIT_H
#define TARE_ENGINE_EMIT_H

#include "engine/translate/cache.h"

#define CONDITION_ALWAYS 16U
#define CONDITION_CALL 17U

extern uint8_t *out;

/* Points `out` into an area. Returns the area that it was in, to switch back to. */
struct area *emit_into(struct area *area);

/* Says that the next instruction stands for the one `offset` bytes into the node. */
void emit_mark(const void *node, unsigned offset, unsigned flags, enum reg scratch);

static inline void emit_bytes(const uint8_t *bytes, size_t size)
{
    uint8_t *place = out;

    __builtin_memcpy(place, bytes, size);
    out = place + size;
}

#define EMIT(...) emit_bytes((const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

static inline void emit_byte(unsigned byte)
{
    *out++ = (uint8_t)byte;
}

static inline void store_32(uint8_t *place, uint64_t value)
{
    uint32_t low = (uint32_t)value;

    __builtin_memcpy(place, &low, sizeof low);
}

static inline void emit_32(uint64_t value)
{
    uint8_t *place = out;

    store_32(place, value);
    out = place + 4;
}

static inline void emit_64(uint64_t value)
{
    __builtin_memcpy(out, &value, sizeof value);
    out += 8;
}

static inline bool fits_32(uint64_t value)
{
    return (uint64_t)(int32_t)value == value;
}

/* Whether any instruction that starts at `out` can reach the address relative to RIP. */
static inline bool is_near(uint64_t address)
{
    return fits_32(address - (uint64_t)out) && fits_32(address - (uint64_t)out - 64);
}

/* Returns the instruction's end. Any store might change `out`, so busy code keeps its own. */
static inline uint8_t *store_thread_access(uint8_t *place, unsigned opcode, unsigned reg,
                                           uint32_t offset)
{
    uint64_t head = 0x2504004865U | (reg & 8U) << 7 | opcode << 16 | (reg & 7U) << 27;

    __builtin_memcpy(place, &head, sizeof head);
    store_32(place + 5, offset);
    return place + 9;
}

static inline void emit_thread_access(unsigned opcode, unsigned reg, uint32_t offset)
{
    out = store_thread_access(out, opcode, reg, offset);
}

/* Spills go to the thread, since a push would overwrite the red zone. */
static inline void emit_save(enum reg reg, uint32_t offset)
{
    emit_thread_access(0x89, reg, offset);
}

static inline void emit_load(enum reg reg, uint32_t offset)
{
    emit_thread_access(0x8b, reg, offset);
}

static inline void emit_spill(void)
{
    emit_save(RCX, THREAD_SAVED_RCX);
    emit_save(R11, THREAD_SAVED_R11);
}

static inline void emit_unspill(void)
{
    emit_load(RCX, THREAD_SAVED_RCX);
    emit_load(R11, THREAD_SAVED_R11);
}

static inline void emit_lend(void)
{
    emit_load(R10, THREAD_REGISTERS + 8 * R10);
    emit_load(R11, THREAD_REGISTERS + 8 * R11);
}

static inline void emit_take_back(void)
{
    emit_save(R10, THREAD_REGISTERS + 8 * R10);
    emit_save(R11, THREAD_REGISTERS + 8 * R11);
}

/* Only rcx can be tested without the flags. */
static inline void emit_borrow_rcx(void)
{
    EMIT(0x49, 0x89, 0xca); /* mov r10, rcx */
}

static inline void emit_return_rcx(void)
{
    EMIT(0x4c, 0x89, 0xd1); /* mov rcx, r10 */
}

void emit_nops(unsigned size);
void emit_constant(enum reg reg, uint64_t value);

/* A jump, call or conditional jump. Returns its displacement, for patch_branch. */
uint8_t *emit_branch(unsigned condition, const uint8_t *target);

/* The same, placed so that other threads may run it while it is patched. */
uint8_t *emit_shared_branch(unsigned condition, const uint8_t *target);

/* Pads, so that the four bytes `ahead` of `out` lie in one cache line and change all at once. */
void emit_align_for_patch(unsigned ahead);
void patch_branch(uint8_t *displacement, const uint8_t *target);

/* Goes to the engine with the reason in thread->exit. The second form gives rcx back first. */
void emit_exit(uint32_t reason);
void emit_exit_returning_rcx(uint32_t reason);

/* Runs thread->helper, and keeps every register and flag. It takes the scratch slot. */
void emit_helper_call(const void *argument);
void emit_return_helper_call(const void *argument);

/* The routines that the exits share. They come first in an empty cache. */
void emit_exit_routines(void);

#endif
