/* Turns addresses and counts, from the engine or the stepper, into a profile with names. */
#ifndef TARE_COLLECT_COUNT_BUILDER_H
#define TARE_COLLECT_COUNT_BUILDER_H

#include <stdint.h>
#include <sys/stat.h>

#include "profile/profile.h"
#include "wire/functions.h"
#include "wire/run.h"

enum mapping_kind {
    MAPPING_FILE,
    MAPPING_VDSO,      /* the same image as this process's own vDSO */
    MAPPING_GENERATED, /* anonymous memory, or a file that is not ELF */
};

/* Executable memory of one process. */
struct count_mapping {
    enum mapping_kind kind;
    int pid; /* whose /tmp/perf-PID.map names generated code */
    uint64_t start;
    uint64_t file_offset; /* of start */
    const char *path;
    /* The file that was mapped. If path is another file by now, it gives no names. */
    uint64_t device, inode, file_size, modified_ns;
};

/* Runs may overlap, repeat, and cross from one function into the next. */
struct count_run {
    uint32_t mapping; /* from count_builder_add_mapping */
    uint64_t address;
    const uint8_t *code; /* valid only during the call */
    uint32_t size;
    uint32_t instructions, loads, stores; /* of one pass */
    enum run_ending ending;
    uint64_t count;          /* passes */
    uint64_t taken;          /* ENDS_CONDITIONAL: passes that branched */
    uint64_t rep_iterations; /* of the last instruction, over all passes; count may be 0 */
    /* A direct branch's target. For an indirect one through `slot`, the slot's last value. */
    uint64_t target;
    uint32_t target_mapping; /* COUNT_NO_MAPPING if unknown */
    uint64_t slot;           /* the address in jmp or call *slot(%rip), else 0 */
};

/* A run of a file's own code, in the terms of the profile, and without its counts. */
struct placed_run {
    uint64_t address, target;
    uint32_t module, target_module;
    uint16_t size;
    uint8_t instructions, loads, stores, ending;
};

struct run_counts {
    uint64_t count, taken, rep_iterations;
};

#define COUNT_NO_MAPPING UINT32_MAX
#define COUNT_NO_CONTEXT PROFILE_NONE

struct count_builder;

struct count_builder *count_builder_new(struct profile *profile);

/* Takes over the descriptor of a file that a mapping may name later, so it survives deletion. */
void count_builder_offer_file(struct count_builder *builder, int fd);

/* Reads the file's symbols on first sight, so call it early, while the program still runs.
 * Equal mappings get the same number, so that many forks of one program take no more memory. */
uint32_t count_builder_add_mapping(struct count_builder *builder,
                                   const struct count_mapping *mapping);

/* Reads, once, the symbols of a file that is likely to be mapped, while there is time. */
void count_builder_expect_file(struct count_builder *builder, const char *path);

/* count_builder_add_run in two steps, for a run of at most 255 instructions. The first can come
 * before the counts are known. It sets only the address, and returns false, if the code is not the
 * file's or the target is in a slot. */
bool count_builder_place_run(struct count_builder *builder, const struct count_run *run,
                             struct placed_run *placed);
void count_builder_add_placed(struct count_builder *builder, const struct placed_run *placed,
                              struct run_counts counts);

/* Equal runs of one module are merged, whichever process ran them at whichever address. */
void count_builder_add_run(struct count_builder *builder, const struct count_run *run);

/* Call it between processes, whose runs mostly repeat one another, to keep memory small. */
void count_builder_compact(struct count_builder *builder);

/* Sets *starts to a table, to be freed, of at least one row that covers the mapping's code. `only`
 * names the chosen function; it may be NULL, and is the same in every call. A mapping without
 * symbols is one function, and generated code has one row, for address 0. From here on, code that
 * no symbol or unwind entry covers is no longer divided at the targets of calls. */
size_t count_builder_function_starts(struct count_builder *builder, uint32_t mapping,
                                     const char *only, struct function_start **starts);

/* Adds a node to the calling-context tree, and returns its number for use as a parent. `address`
 * is within its function, and `instructions` are its own. Nodes with the same parent and function
 * are merged. PLT stubs come as frames; they end up as leaves beside the functions behind them. */
uint32_t count_builder_add_context(struct count_builder *builder, uint32_t parent, uint32_t mapping,
                                   uint64_t address, uint64_t calls, uint64_t instructions);

/* Returns the module at an address, and changes the address to the module's own. */
uint32_t count_builder_locate(const struct count_builder *builder, uint32_t mapping,
                              uint64_t *address);

/* For a sampler: has the function at an address named, by adding a run of no instructions there.
 * Returns the module, and changes the address to the module's own. */
uint32_t count_builder_mark(struct count_builder *builder, uint32_t mapping, uint64_t *address);

/* Adds to the thread's total; one thread may be reported in several parts. */
void count_builder_add_thread(struct count_builder *builder, int pid, int tid,
                              uint64_t instructions);

/* Fills in the profile's totals, modules, functions and threads, and frees the builder. */
void count_builder_finish(struct count_builder *builder);

#endif
