/* What every measuring command produces and every view reads. A profile starts as {0}, and all
 * of its text lives in its arena. docs/profile-format.md describes the file. */
#ifndef TARE_PROFILE_PROFILE_H
#define TARE_PROFILE_PROFILE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"
#include "base/array.h"
#include "profile/figure.h"
#include "profile/memory.h"
#include "profile/peak.h"
#include "profile/regions.h"
#include "profile/stat.h"
#include "profile/variation.h"
#include "wire/run.h"

#define PROFILE_NONE UINT32_MAX /* in place of an index or offset */

struct profile_total {
    const char *name;
    struct figure figure;
};

/* Something about the machine or the set-up that can change a count, such as "processor". */
struct profile_fact {
    const char *name, *value;
};

struct profile_variable {
    const char *name;
    uint16_t value_hash; /* enough to notice a change, too little to confirm a guessed secret */
};

struct profile_thread {
    int pid, tid;
    uint64_t instructions;
};

/* Straight-line code within one function. Runs may overlap: an instruction ran as often as all
 * the runs that hold it. Addresses are the module's own, as in its ELF file. */
struct profile_run {
    uint64_t address;
    uint64_t count;          /* passes */
    uint64_t taken;          /* passes that branched, if it ends in a conditional branch */
    uint64_t rep_iterations; /* of its last instruction */
    uint64_t target;         /* of a direct branch, or of one through the global offset table */
    uint32_t target_module;  /* PROFILE_NONE if there is no known target */
    uint32_t function;
    uint32_t code; /* offset in the module's code, or PROFILE_NONE if the code was lost */
    uint32_t size;
    uint32_t instructions, loads, stores; /* of one pass */
    enum run_ending ending;
};

/* A stretch of one function's machine code, whether it ran or not. */
struct profile_part {
    uint64_t address;
    uint32_t size;
    uint32_t code; /* offset in the module's code */
    uint32_t function;
};

/* Holds from its address to the next row's. Line 0 means that there is no source line. */
struct profile_line {
    uint64_t address;
    uint32_t file; /* in the module's source_files */
    uint32_t line;
};

/* The text that a source line had when the module was built. */
struct profile_source {
    uint64_t key; /* see profile_source_key */
    const char *text;
};

static inline uint64_t profile_source_key(const struct profile_line *row)
{
    return (uint64_t)row->file << 32 | row->line;
}

/* Stored in profiles: only append. */
enum module_kind {
    MODULE_FILE,
    MODULE_VDSO,
    MODULE_GENERATED,
    MODULE_KIND_LIMIT
};

typedef ARRAY(struct profile_run) run_array;

struct profile_module {
    enum module_kind kind;
    const char *path;
    const char *build_id;   /* in hexadecimal, or NULL */
    const char *debug_path; /* the separate debug file that gave its names, or NULL */
    byte_array code;
    /* These three are sorted by address. */
    run_array runs;
    ARRAY(struct profile_part) parts;
    ARRAY(struct profile_line) lines;
    text_array source_files;
    ARRAY(struct profile_source) sources; /* sorted by key */
    uint64_t fixed_start, fixed_end;      /* where it loads, unless it is position-independent */
};

/* Stored in profiles. */
enum function_flag {
    FUNCTION_UNNAMED = 1,       /* it has no symbol, so its name and id are made up */
    FUNCTION_STUB = 2,          /* a PLT entry */
    FUNCTION_CALLS_UNKNOWN = 4, /* code with no known entry: `calls` means nothing */
};

struct profile_function {
    const char *id;     /* unique in the profile, and the same in another build */
    const char *name;   /* demangled */
    const char *symbol; /* as the linker knows it, or NULL */
    const char *file;   /* source file, or NULL */
    uint32_t line;      /* of its entry, or 0 */
    uint32_t module;
    uint32_t flags;
    uint64_t address; /* of its entry */
    uint64_t calls, instructions, rep_iterations;
    uint64_t samples, sample_weight; /* the sums over its sites */
    uint64_t inclusive;              /* with its callees; only if the profile has contexts */
};

struct profile_call {
    uint32_t caller, callee;
    uint64_t calls;
};

/* A function as reached by one stack of callers. */
struct profile_context {
    uint32_t parent; /* an earlier context, or PROFILE_NONE */
    uint32_t function;
    uint64_t calls, instructions; /* its own, in this context */
};

typedef ARRAY(struct profile_context) context_array;

/* An instruction at which samples fell. The address is the module's own, as in its ELF file. */
struct profile_site {
    uint64_t address;
    uint32_t module, function;
    uint64_t samples;
    uint64_t weight; /* how much of the event they stand for: shares go by this */
};

struct profile_sampling {
    const char *event;  /* such as "cycles", "cpu-clock" or "ptrace"; NULL if nothing was sampled */
    bool measures_time; /* unlike page faults, for instance */
    double seconds;     /* of user CPU time, that all the samples together stand for */
    double effective_samples;         /* how many of equal weight would be as precise */
    uint64_t samples, weight;         /* the sums over the sites */
    ARRAY(struct profile_site) sites; /* sorted by module, then address */
};

struct profile {
    struct arena arena;
    const char *kind; /* the command that made it */
    text_array command;
    int exit_status; /* as a shell gives it: 128+N after signal N */
    int signal;      /* that ended the program, or 0 */
    bool partial;    /* the figures cover only part of the run; a warning says why */
    text_array warnings;
    ARRAY(struct profile_fact) facts;
    ARRAY(struct profile_variable) environment;
    ARRAY(struct profile_total) totals;
    ARRAY(struct profile_thread) threads;
    ARRAY(struct profile_module) modules;
    ARRAY(struct profile_function) functions;
    ARRAY(struct profile_call) calls; /* sorted by callee, then caller */
    struct profile_sampling sampling;
    struct profile_regions regions;
    struct stat_record stat;
    struct peak peak;
    struct memory_use memory;
    struct variation variation;
    context_array contexts; /* only with --stacks */
};

/* Starts a profile of a command (argv, ending in NULL) about to run here, in this environment. */
void profile_start(struct profile *profile, const char *kind, char *const *command);
void profile_free(struct profile *profile);

/* Adds a warning, unless the profile already has the same one. */
void profile_warn(struct profile *profile, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Setters copy their text and replace an earlier value; getters return NULL if there is none. */
void profile_set_total(struct profile *profile, const char *name, struct figure figure);
const struct figure *profile_total(const struct profile *profile, const char *name);
void profile_set_fact(struct profile *profile, const char *name, const char *value);
const char *profile_fact(const struct profile *profile, const char *name);
void profile_set_environment(struct profile *profile, char *const *environment);

/* The last component of its path. */
const char *profile_module_name(const struct profile_module *module);
/* The row that covers an address, or NULL if no source line is known. */
const struct profile_line *profile_line_at(const struct profile_module *module, uint64_t address);
/* A row's text, or NULL unless the profile has the text that was built. */
const char *profile_source_text(const struct profile_module *module,
                                const struct profile_line *row);
/* The first of the `*count` calls to a function. */
const struct profile_call *profile_callers(const struct profile *profile, uint32_t callee,
                                           size_t *count);

#endif
