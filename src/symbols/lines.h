/* Source lines from DWARF, for the functions that ran. */
#ifndef TARE_SYMBOLS_LINES_H
#define TARE_SYMBOLS_LINES_H

#include "profile/profile.h"
#include "symbols/image.h"

/* Fills in the lines of a module's parts, and its functions' files, if the image has DWARF. */
void lines_read(struct profile *profile, uint32_t module, const struct image *image);

/* For views: the same from a separate debug file with the module's build id, unless the module
 * has lines already. This can take tens of milliseconds. Returns whether it has lines now. */
bool lines_look_up(struct profile *profile, uint32_t module);

#endif
