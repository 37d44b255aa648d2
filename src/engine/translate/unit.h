/* The second tier. Blocks that prove hot are compiled together, laid out by how they ran, with
 * counters on only as many edges as it takes to work out the rest. */
#ifndef TARE_ENGINE_UNIT_H
#define TARE_ENGINE_UNIT_H

#include "engine/translate/block.h"

struct membership {
    struct unit *unit;
    struct membership *next;
};

/* How a warm body has run. It only guides the compiler: no count depends on it. */
struct history {
    struct membership *memberships; /* the latest first */
    struct body *shortened;         /* the part before another block's start */
    uint64_t runs;                  /* in units since retired */
    uint64_t branches, taken;       /* of those, the runs through its own conditional branch */
    uint32_t reports, next_try;     /* EXIT_HOTs */
};

struct unit {
    struct unit_entry *entry;
    struct pad **pads;
    uint8_t **return_pads;
    /* By vertex: what has run on the way there that no counter has yet been ticked for. */
    struct amounts *potentials;
    uint32_t number;
    uint16_t node_count, pad_count, return_pad_count;
    bool retired;
    bool absorbed; /* while a region is being built */
    struct node nodes[];
};

void units_reset(void);
struct history *history_of(struct body *body);

/* Answers an EXIT_HOT: compiles a unit around the body, if that now looks worth its cost. */
void unit_consider(struct thread *thread, struct body *body);

void units_retire_with(const struct body *body);

#endif
