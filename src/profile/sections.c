#include "profile/sections.h"

extern const struct section head_section, totals_section, threads_section;
extern const struct section modules_section, functions_section, calls_section;
extern const struct section code_section, parts_section, runs_section, lines_section;
extern const struct section sources_section, fixed_section;
extern const struct section stacks_section;
extern const struct section variation_section;
extern const struct section samples_section;
extern const struct section regions_section;
extern const struct section peak_section, memory_section;
extern const struct section stat_section;

const struct section *const profile_sections[] = {
    &head_section,
    &totals_section,
    &threads_section,
    &modules_section,
    &functions_section,
    &calls_section,
    &code_section,
    &parts_section,
    &runs_section,
    &lines_section,
    &stacks_section,
    &sources_section,
    &fixed_section,
    &samples_section,
    &peak_section,
    &memory_section,
    &stat_section,
    &variation_section,
    &regions_section,
    /* New sections go here. */
    NULL,
};
