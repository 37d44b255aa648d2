/* What an instruction waits for and how long it takes, on a typical large core of the last decade,
 * when its data is in the first cache. */
#ifndef TARE_X86_DATAFLOW_H
#define TARE_X86_DATAFLOW_H

#include "x86/describe.h"

/* Bits 0 to 15 are the general registers, then come 32 vector registers, then the flags. */
#define X86_VALUES 49U

struct x86_dataflow {
    uint64_t reads, writes;
    uint64_t address_reads;
    int32_t frame_slot;  /* its displacement, if `in_frame` */
    uint8_t latency;     /* in cycles, apart from the load's */
    uint8_t extra_slots; /* to start it, beyond the first */
    bool loads, stores, prefetches;
    bool in_frame;  /* its operand is at a fixed distance from rsp or rbp */
    bool is_vector; /* works on vector registers */
    bool divides;   /* the next division cannot start until it is half done */
    bool fuses;     /* with a conditional branch that follows it */
};

struct x86_dataflow x86_dataflow(struct x86_code code);

#endif
