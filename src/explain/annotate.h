/* A function's machine code with its counts and source lines. It points into the profile. */
#ifndef TARE_EXPLAIN_ANNOTATE_H
#define TARE_EXPLAIN_ANNOTATE_H

#include "base/error.h"
#include "profile/profile.h"

struct annotated_instruction {
    uint64_t address;
    const char *text; /* its disassembly */
    uint64_t count;   /* these add up to the function's instructions */
    bool is_conditional;
    uint64_t taken; /* if it is conditional */
    uint64_t rep_iterations;
    uint32_t line; /* in the annotation's `lines`, or PROFILE_NONE */
};

struct annotated_line {
    const char *file;
    uint32_t line;
    const char *source; /* NULL unless the profile has the text that was built */
    uint64_t instructions;
};

struct annotation {
    struct arena arena;
    const struct profile_function *function;
    const struct profile_module *module;
    ARRAY(struct annotated_instruction) instructions; /* run or not; the entry's part first */
    ARRAY(struct annotated_line) lines;               /* by file, then by line */
};

/* For lines from a separate debug file, call lines_look_up on the function's module first. */
void annotate(struct annotation *annotation, const struct profile *profile, uint32_t function);
void annotation_free(struct annotation *annotation);

typedef ARRAY(uint32_t) index_array;

/* The functions that a user means by a name, id or symbol, costliest first. Fails if none ran. */
bool annotate_find(index_array *functions, const struct profile *profile, const char *name,
                   struct error *error);

#endif
