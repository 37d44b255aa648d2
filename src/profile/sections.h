/* The kinds of section in a profile file. To store something new, write one transfer function in
 * a file of its own, and append its section to the list in sections.c. */
#ifndef TARE_PROFILE_SECTIONS_H
#define TARE_PROFILE_SECTIONS_H

#include "profile/codec.h"

enum {
    SECTION_TAG_SIZE = 4
};

/* A section has one of the two transfer functions. On reading, it checks every index against the
 * sections before it, so that views can trust a profile. */
struct section {
    char tag[SECTION_TAG_SIZE + 1];
    void (*transfer)(struct codec *codec, struct profile *profile);
    /* For a section that comes once for each module. */
    void (*transfer_module)(struct codec *codec, struct profile *profile, uint32_t module);
};

/* In the order in which they are written, ending in NULL. */
extern const struct section *const profile_sections[];

#endif
