/* Finds separate debug files on this machine. It never asks a debuginfod server. */
#ifndef TARE_SYMBOLS_DEBUG_FILE_H
#define TARE_SYMBOLS_DEBUG_FILE_H

#include "symbols/image.h"

/* By build id, then by the image's debug link. NULL unless one matches this very build. */
struct image *debug_file_for(const struct image *image);
/* From the system's directory, else from `other_path` (may be NULL) if that has the same id. */
struct image *debug_file_by_build_id(const char *build_id, const char *other_path);

#endif
