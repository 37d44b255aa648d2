/* Reads the small files of /proc and /sys. `root` goes before every path: "" but in tests. */
#ifndef TARE_COUNTERS_CORE_SETTING_H
#define TARE_COUNTERS_CORE_SETTING_H

#include <stdbool.h>
#include <stddef.h>

#define PMU_DIRECTORY "/sys/bus/event_source/devices"

/* As much of the file as fits, less its last newline. Empty, and false, if it cannot be read. */
bool setting_text(char *text, size_t size, const char *root, const char *path_format, ...)
    __attribute__((format(printf, 4, 5)));

/* The number that the file starts with, in decimal or with 0x, or `otherwise`. */
long setting_number(long otherwise, const char *root, const char *path_format, ...)
    __attribute__((format(printf, 3, 4)));

/* The number after a line's label, such as "Seccomp:", in a file's text, or `otherwise`. */
long setting_field(const char *text, const char *label, int base, long otherwise);

#endif
