/* A segment's figures, added up over threads: the file that TARE_OUTPUT names. tare reads a live
 * segment through the same record. docs/profile-format.md gives the layout. */
#ifndef TARE_WIRE_REGION_RECORD_H
#define TARE_WIRE_REGION_RECORD_H

#include "wire/region_segment.h"

#define REGION_RECORD_MAGIC "TAREREGN"

enum {
    REGION_RECORD_VERSION = 1
};

/* The same shape as a profile's. */
struct region_record_header {
    char magic[sizeof REGION_RECORD_MAGIC - 1];
    uint32_t version;
    uint32_t checksum; /* CRC-32 of the body */
    uint64_t body_size;
};

typedef void record_sink(void *context, const void *bytes, size_t size);

/* Hands the record's body to `sink`, piece by piece. The segment is `size` bytes long, at least
 * its header; it may be changing or hold nonsense. Allocates nothing. */
void region_record_encode(const struct segment *segment, size_t size, record_sink *sink,
                          void *context);

#endif
