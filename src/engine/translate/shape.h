/* All that translation needs to know about an instruction. It follows from the bytes before the
 * displacement and immediate, so Zydis is asked only once for each such beginning. */
#ifndef TARE_ENGINE_SHAPE_H
#define TARE_ENGINE_SHAPE_H

#include "engine/core/thread.h"
#include "wire/run.h"

/* The first seven are enum run_ending. Any but OP_PLAIN ends its block. */
enum operation {
    OP_PLAIN = ENDS_FALLING,
    OP_CONDITIONAL = ENDS_CONDITIONAL,
    OP_JUMP = ENDS_JUMP,
    OP_CALL = ENDS_CALL,
    OP_INDIRECT_JUMP = ENDS_INDIRECT_JUMP,
    OP_INDIRECT_CALL = ENDS_INDIRECT_CALL,
    OP_RETURN = ENDS_RETURN,
    OP_REP,
    OP_BREAKPOINT,
    OP_TRANSACTION,
    /* The engine carries out these itself, so each is a block of its own. */
    OP_SYSCALL,
    OP_EMULATED,
    OP_UNSUPPORTED,
    OP_INVALID,
    OP_TOO_LONG,
    OP_UNFETCHABLE,
};

/* Whether `inc` may come just before the instruction. It changes every status flag but carry. */
enum flag_use {
    FLAGS_NEEDED,   /* no: it reads them, or may fault and show them to a handler */
    FLAGS_IGNORED,  /* if it may come before the next one */
    FLAGS_REPLACED, /* yes */
    FLAGS_COMPARED, /* yes, once a first run has shown that it does not fault */
};

#define NO_REGISTER RSP
#define LONGEST_INSTRUCTION 15U

struct shape {
    unsigned length : 4;
    unsigned operation : 4;
    unsigned load : 1;
    unsigned store : 1;
    unsigned flags : 2;
    unsigned needs_carry : 1; /* reads or keeps it, although it replaces the other flags */
    unsigned wants_r10_r11 : 1;
    unsigned overwrites : 4;    /* a register that it sets without reading or faulting */
    unsigned field : 4;         /* where its ModRM byte is, or else its immediate */
    unsigned rip_relative : 1;  /* the displacement follows ModRM */
    unsigned scratch : 4;       /* a register that it does not use, and that ModRM alone selects */
    unsigned takes_sib : 1;     /* can be given an absolute address instead */
    unsigned short_address : 1; /* has the address-size prefix */
    unsigned takes_address : 1; /* lea, or mov of an immediate that ends the instruction */
};

struct shape shape_of(const uint8_t *code, uint64_t available);

/* The same for any instruction, more slowly. */
__attribute__((noinline)) struct shape shape_remembered(const uint8_t *code, uint64_t available);

/* The same from Zydis. Also says how many of the first bytes the answer depends on. */
struct shape shape_decode(const uint8_t *code, uint64_t available, unsigned *deciding_bytes);

static inline bool runs_in_engine(struct shape shape)
{
    return shape.operation >= OP_SYSCALL;
}

static inline enum run_ending shape_ending(struct shape shape)
{
    return shape.operation <= OP_RETURN ? (enum run_ending)shape.operation : ENDS_FALLING;
}

static inline int32_t read_int32(const uint8_t *bytes)
{
    int32_t value;

    __builtin_memcpy(&value, bytes, sizeof value);
    return value;
}

/* The address that a RIP-relative instruction refers to, when it is at `address`. */
static inline uint64_t relative_operand(struct shape shape, const uint8_t *code, uint64_t address)
{
    uint64_t target = address + shape.length + (uint64_t)read_int32(code + shape.field + 1);

    return shape.short_address ? (uint32_t)target : target;
}

#endif
