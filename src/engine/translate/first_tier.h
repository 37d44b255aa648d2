/* The first tier: one block at a time, quickly, with a counter that needs no analysis. */
#ifndef TARE_ENGINE_FIRST_TIER_H
#define TARE_ENGINE_FIRST_TIER_H

#include "engine/translate/block.h"

/* The runs of a body between two EXIT_HOTs. */
#define RUNS_PER_REPORT 256U

/* Gives the block a body and code. Otherwise, returns why its first instruction cannot run. */
enum operation translate_block(struct block *block);

#endif
