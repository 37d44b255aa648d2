/* The function boundaries that the engine needs for --stacks and --only. It knows no names. */
#ifndef TARE_WIRE_FUNCTIONS_H
#define TARE_WIRE_FUNCTIONS_H

#include <stdint.h>

/* A row of a table sorted by address, which holds until the next row. Addresses are run-time. */
struct function_start {
    uint64_t address;
    uint64_t entry;  /* of the function that these bytes belong to; a .cold part has its parent's */
    uint32_t chosen; /* 1 if that function is the one named by --only */
    uint32_t unused;
};

#endif
