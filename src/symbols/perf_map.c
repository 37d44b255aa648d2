#include "symbols/perf_map.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/sort.h"

static FILE *open_map(int pid)
{
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", pid);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    if (fd < 0)
        return NULL;
    struct stat status;
    FILE *file = NULL;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
        (status.st_uid == geteuid() || status.st_uid == 0))
        file = fdopen(fd, "r");
    if (!file)
        close(fd);
    return file;
}

/* A line is "START SIZE name", with the numbers in hexadecimal. */
static void parse_line(piece_array *pieces, struct arena *arena, char *line)
{
    uint64_t start = strtoull(line, &line, 16);
    uint64_t end = start + strtoull(line, &line, 16);
    line += strspn(line, " \t");
    size_t length = strcspn(line, "\r\n");
    if (end > start && length)
        array_push(pieces, (struct piece){start, end, start, arena_text(arena, line, length), NULL,
                                          .kind = PIECE_LABEL});
}

void perf_map_layout(struct layout *layout, int pid)
{
    FILE *file = open_map(pid);
    if (!file)
        return;
    piece_array pieces = {0};
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, file) > 0)
        parse_line(&pieces, &layout->arena, line);
    free(line);
    fclose(file);
    array_sort(&pieces, start);
    layout_flatten(layout, &pieces);
    array_free(&pieces);
}
