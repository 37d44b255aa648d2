/* Which file each executable address of a running process comes from. Starts as {0}. */
#ifndef TARE_COLLECT_CODE_MAP_H
#define TARE_COLLECT_CODE_MAP_H

#include <sys/types.h>

#include "collect/count_builder.h"

struct code_range {
    uint64_t start, end, file_offset;
    char *path;
    uint32_t mapping; /* the builder's number; COUNT_NO_MAPPING until first needed */
};

struct code_map {
    ARRAY(struct code_range) ranges; /* where two overlap, the later holds */
};

/* Brings the map up to date from /proc. A file that was deleted meanwhile keeps its names. */
void code_map_read(struct code_map *map, pid_t tid);
/* Copies the path. */
void code_map_add(struct code_map *map, const struct code_range *range);
void code_map_free(struct code_map *map);

/* The range that holds an address, or NULL. */
struct code_range *code_map_find(const struct code_map *map, uint64_t address);
/* The builder's number for a range of process `pid`. The first call reads its file's symbols. */
uint32_t code_range_mapping(struct code_range *range, struct count_builder *builder, pid_t pid);

/* The process that a thread belongs to, or the thread itself if it is gone. */
pid_t process_of_thread(pid_t tid);

#endif
