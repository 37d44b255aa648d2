/* What a later comparison needs to know of how a module was built. */
#ifndef TARE_SYMBOLS_SOURCES_H
#define TARE_SYMBOLS_SOURCES_H

#include "profile/profile.h"
#include "symbols/image.h"

/* Stores the text of the module's source lines, from files that have not changed since the image
 * was linked, and its fixed addresses if it has any. Call after lines_read. */
void sources_keep(struct profile *profile, uint32_t module, const struct image *image);

#endif
