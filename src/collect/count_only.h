/* Private to the count builder: the table of functions for the engine, and the one --only names. */
#ifndef TARE_COLLECT_COUNT_ONLY_H
#define TARE_COLLECT_COUNT_ONLY_H

#include "collect/count_module.h"
#include "wire/functions.h"

typedef ARRAY(struct function_start) function_start_array;

/* Fills in module->chosen, the first time. `only` may be NULL. */
void count_choose(struct count_module *module, const struct profile_module *stored,
                  const char *only);

/* The functions of a module that has `file_offset` mapped at `start`. */
function_start_array count_function_starts(const struct count_module *module, uint64_t start,
                                           uint64_t file_offset);

/* Warns, with the reason, if --only left nothing to count. The modules must still have symbols. */
void count_explain_only(struct profile *profile, struct count_module *modules);

#endif
