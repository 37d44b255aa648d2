/* Private to the count builder: what it knows about a module, and the steps that finish one. */
#ifndef TARE_COLLECT_COUNT_MODULE_H
#define TARE_COLLECT_COUNT_MODULE_H

#include "base/map.h"
#include "profile/profile.h"
#include "symbols/image.h"
#include "symbols/layout.h"
#include "symbols/naming.h"

struct address_range {
    uint64_t start, size;
};

/* Goes with the profile's module of the same index. Until its functions are found, a run whose
 * `code` is PROFILE_NONE has the image's bytes. */
struct count_module {
    struct file_identity identity;
    struct image *image; /* NULL for generated code, and for a file that is gone */
    struct image *debug;
    struct layout layout;
    struct address_range offset_tables[2]; /* .got and .got.plt */
    size_t expected_runs;
    size_t merged_runs;      /* how many there were after the last merge */
    struct map code_offsets; /* from a hash of address and code to an offset plus 1 */
    struct map code_pids;    /* generated code: from an offset to who first ran it */
    struct map entries;      /* from an entry address to a function's index */
    struct map site_numbers; /* from a site's key to its index plus 1 */
    struct map chosen;       /* the entries of the functions that --only names */
    bool boundaries_fixed;   /* the engine has been told where functions start */
};

/* Stands for a function in calling contexts until the module's functions are found. */
struct count_site {
    uint64_t address;
    uint32_t module;
    int pid;           /* only for generated code */
    bool used;         /* it has calls or instructions */
    uint32_t function; /* PROFILE_NONE if it never ran */
};

typedef ARRAY(struct count_site) site_array;

/* Sorts runs by address and adds up the equal ones. */
void count_merge_runs(run_array *runs);

/* Shortens a run to end at `address`, and returns the rest. Fails unless an instruction starts
 * there or soon after. */
bool count_split_run(struct profile_run *run, const uint8_t *code, uint64_t address,
                     struct profile_run *rest);

/* Adds the module's functions that ran to the profile, with their counts and their code. Every
 * execution of an entry counts as a call, until count_find_calls. Gives its sites functions. */
void count_find_functions(struct profile *profile, uint32_t index, struct count_module *module,
                          struct namer *namer, site_array *sites);

/* Once all modules have functions: takes loops off their calls, and finds their callers. */
void count_find_calls(struct profile *profile, const struct count_module *modules);
/* Replaces those callers with the ones in the profile's contexts, which know indirect calls. */
void count_calls_from_contexts(struct profile *profile);

#endif
