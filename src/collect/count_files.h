/* Private to the count builder: finds the file that a module came from, and reads its symbols. */
#ifndef TARE_COLLECT_COUNT_FILES_H
#define TARE_COLLECT_COUNT_FILES_H

#include "collect/count_module.h"

/* Files that no mapping has named yet. Starts as {0}. */
struct count_files {
    ARRAY(struct image *) offered;
    struct count_module expected; /* with its symbols */
};

/* The descriptor stays the caller's. */
void count_files_offer(struct count_files *files, int fd, const struct file_identity *identity);
void count_files_expect(struct count_files *files, const char *path);

/* Takes a module that has only its identity. It gets no image if its file is gone or changed. */
void count_files_load(struct count_files *files, struct count_module *module,
                      struct profile_module *stored, struct arena *arena);
void count_drop_symbols(struct count_module *module);

void count_files_free(struct count_files *files);

#endif
