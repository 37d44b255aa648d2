/* Profiles on disk. */
#ifndef TARE_PROFILE_FILE_H
#define TARE_PROFILE_FILE_H

#include "base/error.h"
#include "profile/profile.h"

/* Writes at the descriptor's position; it may be a pipe. On failure, errno says why. */
bool profile_write(const struct profile *profile, int fd);

/* On failure the profile is left empty, and the error names the file and what is wrong with it. */
bool profile_read(struct profile *profile, const char *path, struct error *error);

#endif
