/* Reads and writes that carry on after interruptions and short transfers. */
#ifndef TARE_BASE_IO_H
#define TARE_BASE_IO_H

#include <stdbool.h>
#include <sys/types.h>

/* Returns how much it read, which is less than `size` only at the end of the file, or -1. */
ssize_t read_fully(int fd, void *buffer, size_t size);
/* On failure, errno says why. */
bool write_fully(int fd, const void *data, size_t size);

#endif
