/* What a count holds still: --repeatable, --seed, --env and --isa. */
#ifndef TARE_COLLECT_PINNING_H
#define TARE_COLLECT_PINNING_H

#include "profile/profile.h"
#include "wire/pin.h"

#define PIN_USUAL (PIN_RANDOM | PIN_LAYOUT | PIN_CLOCK | PIN_ENVIRONMENT)

/* {0} pins nothing. */
struct pinning {
    uint32_t sources; /* of enum pin, but for the processor */
    size_t seed;
    text_array variables; /* NAME=VALUE, or NAME for tare's own value */
    unsigned level;       /* the N of x86-64-vN, or 0 for the host's processor */
};

/* The names of the bits of `sources`, from the lowest. */
extern const char *const pin_names[5];

/* In the child that is about to start the program: sets its environment and signals. */
void pinning_enter(const struct pinning *pinning);

/* Notes in the profile what was pinned, and what was used but not (of enum unpinned). */
void pinning_record(const struct pinning *pinning, uint32_t unpinned, struct profile *profile);

#endif
