#include "collect/code_map.h"

#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "symbols/image.h"

#define DELETED " (deleted)"

static FILE *read_proc(pid_t tid, const char *name)
{
    char path[64];

    snprintf(path, sizeof path, "/proc/%d/%s", tid, name);
    return fopen(path, "re");
}

pid_t process_of_thread(pid_t tid)
{
    FILE *status = read_proc(tid, "status");
    char line[256];
    pid_t pid = tid;

    if (!status)
        return pid;
    while (fgets(line, sizeof line, status))
        if (sscanf(line, "Tgid: %d", &pid) == 1)
            break;
    fclose(status);
    return pid;
}

void code_map_add(struct code_map *map, const struct code_range *range)
{
    size_t kept = 0;

    array_each (old, &map->ranges) {
        if (old->start >= range->start && old->end <= range->end)
            free(old->path);
        else
            map->ranges.items[kept++] = *old;
    }
    map->ranges.count = kept;
    array_push(&map->ranges, *range);
    array_last(&map->ranges)->path = xstrdup(range->path);
}

void code_map_free(struct code_map *map)
{
    array_each (range, &map->ranges)
        free(range->path);
    array_free(&map->ranges);
}

static bool parse_range(char *line, struct code_range *range)
{
    char permissions[5];
    int path_start = 0;

    line[strcspn(line, "\n")] = '\0';
    if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %*s %n", &range->start,
               &range->end, permissions, &range->file_offset, &path_start) != 4)
        return false;
    range->path = line + path_start;
    return permissions[2] == 'x';
}

static bool is_same_but_for_deletion(const struct code_range *old, const struct code_range *new)
{
    size_t length = strlen(old->path);

    return old->start == new->start &&
           old->file_offset == new->file_offset &&strncmp(old->path, new->path, length) == 0 &&
           (strcmp(new->path + length, DELETED) == 0 ||
            (!new->path[length] && strstr(new->path, DELETED)));
}

void code_map_read(struct code_map *map, pid_t tid)
{
    FILE *maps = read_proc(tid, "maps");
    struct code_map fresh = {0};
    char *line = NULL;
    size_t capacity = 0;

    if (!maps)
        return;
    while (getline(&line, &capacity, maps) > 0) {
        struct code_range range = {.mapping = COUNT_NO_MAPPING};

        if (!parse_range(line, &range))
            continue;
        const struct code_range *old = code_map_find(map, range.start);
        if (old && is_same_but_for_deletion(old, &range))
            range.mapping = old->mapping;
        code_map_add(&fresh, &range);
    }
    free(line);
    fclose(maps);
    code_map_free(map);
    *map = fresh;
}

struct code_range *code_map_find(const struct code_map *map, uint64_t address)
{
    for (size_t i = map->ranges.count; i--;)
        if (address >= map->ranges.items[i].start && address < map->ranges.items[i].end)
            return &map->ranges.items[i];
    return NULL;
}

static bool describe_elf_file(struct count_mapping *mapping)
{
    char magic[SELFMAG];
    struct stat status;

    if (mapping->path[0] != '/' || stat(mapping->path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    int fd = open(mapping->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool is_elf = read(fd, magic, SELFMAG) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0;
    close(fd);
    struct file_identity identity = file_identity(&status);
    mapping->device = identity.device;
    mapping->inode = identity.inode;
    mapping->file_size = identity.size;
    mapping->modified_ns = identity.modified_ns;
    return is_elf;
}

/* A process in a container means another file by the same path. */
static bool has_other_files(pid_t pid)
{
    char path[64];
    struct stat theirs, ours;

    snprintf(path, sizeof path, "/proc/%d/ns/mnt", pid);
    return stat(path, &theirs) == 0 && stat("/proc/self/ns/mnt", &ours) == 0 &&
           theirs.st_ino != ours.st_ino;
}

uint32_t code_range_mapping(struct code_range *range, struct count_builder *builder, pid_t pid)
{
    struct count_mapping mapping = {
        .pid = pid, .start = range->start, .file_offset = range->file_offset, .path = range->path};
    char rooted[PATH_MAX + 32];

    if (range->mapping != COUNT_NO_MAPPING)
        return range->mapping;
    if (range->path[0] == '/' && has_other_files(pid)) {
        snprintf(rooted, sizeof rooted, "/proc/%d/root%s", pid, range->path);
        mapping.path = rooted;
    }
    if (strcmp(range->path, "[vdso]") == 0)
        mapping.kind = MAPPING_VDSO;
    else
        mapping.kind = describe_elf_file(&mapping) ? MAPPING_FILE : MAPPING_GENERATED;
    return range->mapping = count_builder_add_mapping(builder, &mapping);
}
