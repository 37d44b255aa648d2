#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "base/io.h"
#include "profile/file.h"
#include "profile/file_format.h"
#include "wire/region_record.h"

enum {
    READ_STEP = 1 << 20,
    LARGEST_UNCHECKED_BODY = 16 << 20
};

static bool unreadable(struct error *error, const char *path)
{
    return fail(error, "cannot read %s: %s", path, strerror(errno));
}

static bool cut_off(struct error *error, const char *path)
{
    return fail(error, "%s is cut off (truncated); copy it again, or measure again", path);
}

static bool corrupt(struct error *error, const char *path, const char *why)
{
    return fail(error, "%s is corrupt (%s); copy it again, or measure again", path, why);
}

_Static_assert(sizeof(struct region_record_header) == sizeof(struct file_header),
               "libtare's record has a profile's frame");

static bool starts_with(const struct file_header *header, ssize_t size, const char *magic)
{
    return memcmp(header->magic, magic, MIN((size_t)size, sizeof header->magic)) == 0;
}

static bool is_region_record(const struct file_header *header)
{
    return starts_with(header, sizeof *header, REGION_RECORD_MAGIC);
}

static bool read_header(int fd, struct file_header *header, const char *path, struct error *error)
{
    ssize_t size = read_fully(fd, header, sizeof *header);
    if (size < 0)
        return unreadable(error, path);
    if (size == 0 ||
        !(starts_with(header, size, FILE_MAGIC) || starts_with(header, size, REGION_RECORD_MAGIC)))
        return fail(error, "%s is %snot a tare profile; make one with: tare count -- COMMAND", path,
                    size ? "" : "empty, ");
    if ((size_t)size < sizeof *header)
        return cut_off(error, path);
    unsigned newest = is_region_record(header) ? REGION_RECORD_VERSION : FILE_VERSION;
    if (header->version > newest)
        return fail(error, "%s has format %u, newer than this tare reads (%u); upgrade tare", path,
                    header->version, newest);
    if (header->version == 0 || header->body_size > FILE_LARGEST_BODY)
        return corrupt(error, path, "its header is impossible");
    return true;
}

/* Memory follows the bytes that arrive, not the size that the header claims. */
static bool read_body(int fd, const struct file_header *header, bool keep, byte_array *body,
                      const char *path, struct error *error)
{
    uLong checksum = 0;
    for (uint64_t left = header->body_size; left;) {
        size_t step = MIN(left, READ_STEP);
        uint8_t *room = array_reserve(body, step) + body->count;
        ssize_t size = read_fully(fd, room, step);
        if (size < 0)
            return unreadable(error, path);
        if ((size_t)size < step)
            return cut_off(error, path);
        checksum = crc32_z(checksum, room, step);
        body->count += keep ? step : 0;
        left -= step;
    }
    char extra;
    if (read_fully(fd, &extra, 1) > 0)
        return corrupt(error, path, "it goes on after its end");
    return checksum == header->checksum || corrupt(error, path, "its checksum is wrong");
}

static bool read_file(int fd, struct file_header *header, byte_array *body, const char *path,
                      struct error *error)
{
    if (!read_header(fd, header, path, error))
        return false;
    /* A large file proves itself before it gets memory. */
    if (header->body_size > LARGEST_UNCHECKED_BODY && lseek(fd, 0, SEEK_CUR) == sizeof *header) {
        if (!read_body(fd, header, false, body, path, error))
            return false;
        if (lseek(fd, sizeof *header, SEEK_SET) < 0)
            return unreadable(error, path);
    }
    return read_body(fd, header, true, body, path, error);
}

static const struct section *find_section(const char *tag)
{
    const struct section *const *section = profile_sections;
    while (*section && memcmp((*section)->tag, tag, SECTION_TAG_SIZE) != 0)
        section++;
    return *section;
}

static bool decode_section(struct profile *profile, const struct section_header *header,
                           const uint8_t *content, byte_array *scratch)
{
    const struct section *section = find_section(header->tag);
    if (!section)
        return true; /* from a later tare, and safe to do without */
    if (header->size != header->stored_size) {
        if (header->size > (uint64_t)header->stored_size * FILE_GREATEST_EXPANSION)
            return false;
        array_reserve(scratch, header->size);
        if (ZSTD_decompress(scratch->items, header->size, content, header->stored_size) !=
            header->size)
            return false;
        content = scratch->items;
    }
    struct codec codec = {
        .reading = true, .next = content, .end = content + header->size, .arena = &profile->arena};
    if (section->transfer)
        section->transfer(&codec, profile);
    else if (header->module < profile->modules.count)
        section->transfer_module(&codec, profile, header->module);
    else
        return false;
    return !codec.damaged;
}

static bool decode_body(struct profile *profile, const byte_array *body)
{
    byte_array scratch = {0};
    size_t offset = 0;
    struct section_header header;
    while (body->count - offset >= sizeof header) {
        memcpy(&header, body->items + offset, sizeof header);
        size_t content = offset + sizeof header;
        if (header.stored_size > body->count - content ||
            !decode_section(profile, &header, body->items + content, &scratch))
            break;
        offset = content + header.stored_size;
    }
    array_free(&scratch);
    return offset == body->count && profile->kind;
}

static bool decode_record(struct profile *profile, const byte_array *body)
{
    bool sound = regions_decode(profile, body);
    regions_warn(profile);
    return sound;
}

bool profile_read(struct profile *profile, const char *path, struct error *error)
{
    *profile = (struct profile){0};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 && errno == ENOENT)
        return fail(error, "cannot read %s: %s; make a profile with: tare count -- COMMAND", path,
                    strerror(errno));
    if (fd < 0)
        return unreadable(error, path);
    byte_array body = {0};
    struct file_header header;
    bool sound = read_file(fd, &header, &body, path, error) &&
                 ((is_region_record(&header) ? decode_record : decode_body)(profile, &body) ||
                  corrupt(error, path, "a section makes no sense"));
    close(fd);
    array_free(&body);
    if (!sound)
        profile_free(profile);
    return sound;
}
