#include <errno.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#include "base/io.h"
#include "profile/file.h"
#include "profile/file_format.h"

/* Time counts for more than size: a short program's whole count takes a few milliseconds. */
enum {
    COMPRESSION_LEVEL = -1,
    SMALLEST_COMPRESSED = 512 * 1024
};

/* A stretch of the body: `size` bytes of either the profile's own memory or the writer's. */
struct chunk {
    const uint8_t *borrowed;
    size_t offset, size;
};

struct writer {
    struct codec codec;
    ZSTD_CCtx *compressor;
    byte_array owned;
    ARRAY(struct chunk) chunks;
};

/* Compresses into the room after what the writer owns. Returns the size, or 0 if it is no use. */
static size_t compress_section(struct writer *writer, const byte_array *content)
{
    if (content->count < SMALLEST_COMPRESSED)
        return 0;
    if (!writer->compressor)
        writer->compressor = ZSTD_createCCtx();
    if (!writer->compressor)
        return 0;
    uint8_t *room = array_reserve(&writer->owned, content->count) + writer->owned.count;
    size_t size = ZSTD_compressCCtx(writer->compressor, room, content->count - 1, content->items,
                                    content->count, COMPRESSION_LEVEL);
    return ZSTD_isError(size) || size * FILE_GREATEST_EXPANSION < content->count ? 0 : size;
}

static void add_section(struct writer *writer, const struct section *section,
                        struct profile *profile, uint32_t module)
{
    struct codec *codec = &writer->codec;
    codec->written.count = 0;
    codec->verbatim = NULL;
    if (section->transfer)
        section->transfer(codec, profile);
    else
        section->transfer_module(codec, profile, module);
    const byte_array *content = codec->verbatim ? codec->verbatim : &codec->written;
    if (!content->count)
        return;

    struct section_header header = {.module = module, .size = (uint32_t)content->count};
    memcpy(header.tag, section->tag, sizeof header.tag);
    size_t start = writer->owned.count;
    bytes_append(&writer->owned, &header, sizeof header);
    /* Machine code hardly shrinks at a speed that we can afford. */
    size_t compressed = codec->verbatim ? 0 : compress_section(writer, content);
    writer->owned.count += compressed;
    if (!compressed && !codec->verbatim)
        bytes_append(&writer->owned, content->items, content->count);
    header.stored_size = compressed ? (uint32_t)compressed : header.size;
    memcpy(writer->owned.items + start, &header, sizeof header);

    if (writer->chunks.count && !array_last(&writer->chunks)->borrowed)
        array_last(&writer->chunks)->size += writer->owned.count - start;
    else
        array_push(&writer->chunks, (struct chunk){NULL, start, writer->owned.count - start});
    if (codec->verbatim)
        array_push(&writer->chunks, (struct chunk){content->items, 0, content->count});
}

static const uint8_t *chunk_bytes(const struct writer *writer, const struct chunk *chunk)
{
    return chunk->borrowed ? chunk->borrowed : writer->owned.items + chunk->offset;
}

static bool write_chunks(const struct writer *writer, int fd)
{
    struct file_header header = {.version = FILE_VERSION};
    memcpy(header.magic, FILE_MAGIC, sizeof header.magic);
    array_each (chunk, &writer->chunks) {
        header.checksum =
            (uint32_t)crc32_z(header.checksum, chunk_bytes(writer, chunk), chunk->size);
        header.body_size += chunk->size;
    }
    if (header.body_size > FILE_LARGEST_BODY) {
        errno = EFBIG;
        return false;
    }
    bool written = write_fully(fd, &header, sizeof header);
    array_each (chunk, &writer->chunks)
        written = written && write_fully(fd, chunk_bytes(writer, chunk), chunk->size);
    return written;
}

bool profile_write(const struct profile *profile, int fd)
{
    struct writer writer = {0};
    for (const struct section *const *section = profile_sections; *section; section++) {
        size_t copies = (*section)->transfer ? 1 : profile->modules.count;
        /* Transfer functions change the profile only when they read. */
        for (uint32_t module = 0; module < copies; module++)
            add_section(&writer, *section, (struct profile *)profile, module);
    }
    bool written = write_chunks(&writer, fd);
    int cause = errno;
    ZSTD_freeCCtx(writer.compressor);
    array_free(&writer.codec.written);
    array_free(&writer.owned);
    array_free(&writer.chunks);
    errno = cause;
    return written;
}
