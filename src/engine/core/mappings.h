/* The program's memory, as far as it matters to translation: whatever is executable, shared or
 * backed by a file. Everything here needs the engine's lock. */
#ifndef TARE_ENGINE_MAPPINGS_H
#define TARE_ENGINE_MAPPINGS_H

#include "engine/core/runtime.h"
#include "wire/record.h"

/* An executable file at one place in memory, or all generated code. */
struct source {
    struct source *next;
    struct code_origin origin;
    uint32_t number, in_record; /* its mapping number, if in_record is the current record */
    const struct function_start *functions; /* once call stacks have needed them */
    size_t function_count;
    char path[];
};

struct mapping {
    uint64_t start, end;
    struct source *source; /* NULL for generated code */
    int protection;
    bool aliased; /* may change through another mapping or a file */
    bool stack;
};

/* The pointers are good until the next change. */
const struct mapping *mapping_at(uint64_t address);
const struct mapping *mapping_from(uint64_t address); /* the first that ends above it */

void mappings_add(struct mapping mapping);
void mappings_remove(uint64_t start, uint64_t end);
void mappings_protect(uint64_t start, uint64_t end, int protection);

/* Takes every mapping, present and future, to be aliased. */
void mappings_alias_all(void);

/* Describes the ELF file that `fd` maps at `start`. NULL if it is not one. */
struct source *source_of_file(int fd, uint64_t start, uint64_t file_offset);
struct source *source_of_vdso(uint64_t start);

/* Its number in the record, to which this adds it if need be. */
uint32_t source_number(struct source *source);

/* Writes the path behind a descriptor, or "". */
void descriptor_path(int fd, char *path, size_t size);

#endif
