/* The writing side of the live segment. */
#ifndef TARE_REGIONS_SEGMENT_H
#define TARE_REGIONS_SEGMENT_H

#include "wire/region_segment.h"

/* Falls back on private memory, which only the exit record reads. NULL if even that fails. */
struct segment *segment_create(uint32_t cell_counters, size_t *size);
void segment_drop_descriptor(void);

/* NULL once the segment is full. */
struct cell *segment_claim_cell(size_t region);

#endif
