/* Where a measuring command's profile goes. An earlier one is replaced only by a whole new one. */
#ifndef TARE_CLI_OUTPUT_H
#define TARE_CLI_OUTPUT_H

#include <limits.h>

#include "base/error.h"
#include "profile/profile.h"

#define DEFAULT_PROFILE "tare.data"
#define PREVIOUS_PROFILE "tare.data.old"

struct output {
    const char *name;    /* as the user gave it */
    char path[PATH_MAX]; /* with symbolic links followed */
    bool is_default;
    bool is_stream; /* a device or pipe: written to, never replaced */
};

/* Checks that a profile could be saved as `name`, or by default if that is NULL. It leaves no
 * file or descriptor behind for the program to see. */
bool output_prepare(struct output *output, const char *name, struct error *error);
bool output_save(const struct output *output, const struct profile *profile, struct error *error);

#endif
