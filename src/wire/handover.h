/* Starting an engine for a program, from tare or from another engine. The engine gets the
 * program's own arguments and environment, so that /proc shows them, plus one last variable. */
#ifndef TARE_WIRE_HANDOVER_H
#define TARE_WIRE_HANDOVER_H

#include <stddef.h>
#include <stdint.h>

#include "base/executable.h"
#include "wire/ledger.h"

#define HANDOVER_PREFIX "TARE_HANDOVER="
#define HANDOVER_PATH_SIZE 4096

struct handover {
    int ledger_fd, zydis_fd, program_fd, loader_fd;
    uint32_t previous_record; /* the extent of the record that this exec finishes, or 0 */
    uint32_t unused;          /* so that every byte is set */
    struct lineage lineage;
    struct virtual_handover pmu;
};

struct handover_command {
    const struct executable *executable;
    const char *path; /* as given to execve */
    char *const *argv;
    char *const *envp;
    size_t argc, envc;
    struct lineage lineage;
    struct virtual_handover pmu;
};

/* The bytes of working memory that handover_prepare needs. */
size_t handover_memory(size_t argc, size_t envc);

/* Fills in the arguments of the execveat that starts the engine. */
void handover_prepare(const struct handover_command *command, const int fds[ENGINE_FD_COUNT],
                      uint32_t previous_record, void *memory, uint64_t arguments[6]);

/* Returns the program's path, or NULL if `variable` is no handover. */
const char *handover_parse(const char *variable, struct handover *handover);

#endif
