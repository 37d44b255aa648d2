/* What /proc says about a stepped thread's memory. */
#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "collect/step_sites.h"

#define DELETED " (deleted)"

static int open_proc(pid_t tid, const char *name, int flags)
{
    char path[64];

    snprintf(path, sizeof path, "/proc/%d/%s", tid, name);
    return open(path, flags | O_CLOEXEC);
}

static FILE *read_proc(pid_t tid, const char *name)
{
    int fd = open_proc(tid, name, O_RDONLY);

    return fd < 0 ? NULL : fdopen(fd, "r");
}

static pid_t process_of(pid_t tid)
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

bool step_space_open(struct step_space *space, pid_t tid)
{
    *space = (struct step_space){.pid = process_of(tid), .tid = tid};
    space->memory_fd = open_proc(tid, "mem", O_RDWR);
    return space->memory_fd >= 0;
}

static void forget_ranges(struct step_space *space)
{
    for (size_t i = 0; i < space->range_count; i++)
        free(space->ranges[i].path);
    free(space->ranges);
    space->ranges = NULL;
    space->range_count = 0;
}

void step_space_close(struct step_space *space)
{
    forget_ranges(space);
    if (space->memory_fd >= 0)
        close(space->memory_fd);
    space->memory_fd = -1;
}

static void add_range(struct step_space *space, char *line)
{
    struct step_range range = {.mapping = COUNT_NO_MAPPING};
    char permissions[5];
    int path_start = 0;

    line[strcspn(line, "\n")] = '\0';
    if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %*s %n", &range.start, &range.end,
               permissions, &range.file_offset, &path_start) != 4 ||
        permissions[2] != 'x')
        return;
    range.path = xstrdup(line + path_start);
    space->ranges = xreallocarray(space->ranges, space->range_count + 1, sizeof range);
    space->ranges[space->range_count++] = range;
}

static void read_ranges(struct step_space *space)
{
    FILE *maps = read_proc(space->tid, "maps");
    char *line = NULL;
    size_t capacity = 0;

    if (!maps)
        return;
    while (getline(&line, &capacity, maps) > 0)
        add_range(space, line);
    free(line);
    fclose(maps);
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
    mapping->device = status.st_dev;
    mapping->inode = status.st_ino;
    mapping->file_size = (uint64_t)status.st_size;
    mapping->modified_ns = (uint64_t)(status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec);
    return is_elf;
}

static uint32_t add_mapping(struct count_builder *builder, pid_t pid,
                            const struct step_range *range)
{
    struct count_mapping mapping = {
        .pid = pid, .start = range->start, .file_offset = range->file_offset, .path = range->path};

    if (strcmp(range->path, "[vdso]") == 0)
        mapping.kind = MAPPING_VDSO;
    else
        mapping.kind = describe_elf_file(&mapping) ? MAPPING_FILE : MAPPING_GENERATED;
    return count_builder_add_mapping(builder, &mapping);
}

/* A program may delete its own file, and that must not cost it the names that we have. */
static bool is_same_but_deleted(const struct step_range *old, const struct step_range *new)
{
    size_t length = strlen(old->path);

    return old->start == new->start &&
           old->file_offset == new->file_offset &&strncmp(old->path, new->path, length) == 0 &&
           (strcmp(new->path + length, DELETED) == 0 ||
            (!new->path[length] && strstr(new->path, DELETED)));
}

static void refresh_ranges(struct step_space *space)
{
    struct step_space old = *space;

    space->ranges = NULL;
    space->range_count = 0;
    read_ranges(space);
    for (size_t i = 0; i < space->range_count; i++)
        for (size_t j = 0; j < old.range_count; j++)
            if (is_same_but_deleted(&old.ranges[j], &space->ranges[i]))
                space->ranges[i].mapping = old.ranges[j].mapping;
    forget_ranges(&old);
}

uint32_t step_space_mapping(struct step_space *space, const struct step_sites *sites,
                            uint64_t address)
{
    if (space->generation != sites->generation) {
        refresh_ranges(space);
        space->generation = sites->generation;
    }
    for (size_t i = 0; i < space->range_count; i++) {
        struct step_range *range = &space->ranges[i];

        if (address < range->start || address >= range->end)
            continue;
        if (range->mapping == COUNT_NO_MAPPING)
            range->mapping = add_mapping(sites->builder, space->pid, range);
        return range->mapping;
    }
    return COUNT_NO_MAPPING;
}
