/* The frame around a profile's sections, shared by the reader and the writer. */
#ifndef TARE_PROFILE_FILE_FORMAT_H
#define TARE_PROFILE_FILE_FORMAT_H

#include <stdint.h>

#include "profile/sections.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "headers are stored as they are");

#define FILE_MAGIC "TAREPROF"
#define FILE_LARGEST_BODY (2ULL << 30)

enum {
    FILE_VERSION = 1,
    /* A section that would shrink more is stored as it is, so that a small file, however it was
     * made, cannot make the reader claim much memory. */
    FILE_GREATEST_EXPANSION = 32,
};

struct file_header {
    char magic[sizeof FILE_MAGIC - 1];
    uint32_t version;
    uint32_t checksum; /* CRC-32 of the body */
    uint64_t body_size;
};

struct section_header {
    char tag[SECTION_TAG_SIZE];
    uint32_t module;
    uint32_t stored_size; /* less than `size` if it is a zstd frame */
    uint32_t size;
};

#endif
