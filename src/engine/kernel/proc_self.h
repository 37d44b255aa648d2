/* To the kernel, the process's executable is the engine. The program is told otherwise. */
#ifndef TARE_ENGINE_PROC_SELF_H
#define TARE_ENGINE_PROC_SELF_H

#include <linux/limits.h>
#include <stdbool.h>

extern char program_path[PATH_MAX];

/* Whether the path is /proc/self/exe, by any of its names. */
bool is_own_executable(int directory, const char *path);

#endif
