#include "symbols/debug_file.h"

#include <elfutils/libdwelf.h>
#include <string.h>
#include <zlib.h>

#include "base/alloc.h"
#include "base/array.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"

static struct image *open_with_build_id(const char *path, const char *build_id)
{
    struct image *image = image_from_path(path);
    if (image && image->build_id && strcmp(image->build_id, build_id) == 0)
        return image;
    image_free(image);
    return NULL;
}

static struct image *open_with_checksum(const char *path, uint32_t checksum)
{
    struct image *image = image_from_path(path);
    if (image && crc32_z(0, image->bytes, image->size) == checksum)
        return image;
    image_free(image);
    return NULL;
}

struct image *debug_file_by_build_id(const char *build_id, const char *other_path)
{
    if (!build_id || strlen(build_id) < 2 || build_id[strspn(build_id, "0123456789abcdef")])
        return NULL;
    char *path = xasprintf(DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", build_id, build_id + 2);
    struct image *image = open_with_build_id(path, build_id);
    free(path);
    return image || !other_path ? image : open_with_build_id(other_path, build_id);
}

static struct image *follow_debug_link(const struct image *image)
{
    static const struct {
        const char *before, *after;
    } places[] = {{"", ""}, {"", "/.debug"}, {DEBUG_DIRECTORY, ""}};

    GElf_Word checksum;
    const char *name = dwelf_elf_gnu_debuglink(image->elf, &checksum);
    const char *slash = strrchr(image->path, '/');
    struct image *found = NULL;
    for (size_t i = 0; name && slash && !found && i < LENGTH(places); i++) {
        char *path = xasprintf("%s%.*s%s/%s", places[i].before, (int)(slash - image->path),
                               image->path, places[i].after, name);
        if (strcmp(path, image->path) != 0)
            found = image->build_id ? open_with_build_id(path, image->build_id)
                                    : open_with_checksum(path, checksum);
        free(path);
    }
    return found;
}

struct image *debug_file_for(const struct image *image)
{
    struct image *found = debug_file_by_build_id(image->build_id, NULL);
    return found ? found : follow_debug_link(image);
}
