/* Asking the kernel for things without the program noticing. */
#ifndef TARE_REGIONS_SYSTEM_H
#define TARE_REGIONS_SYSTEM_H

#include <stddef.h>

/* Between these two, the thread cannot be cancelled and errno is ours to change. */
struct discretion {
    int error, cancel_state;
};

struct discretion discretion_begin(void);
void discretion_end(struct discretion discretion);

/* Memory that costs nothing until touched, even after mlockall: of a file, or zeros for a
 * descriptor of -1. Returns NULL if there is none. */
void *map_sparse(size_t size, int fd);
/* Zeros that a child finds zero again, however it was forked. */
void *map_wiped_on_fork(size_t size);

/* In a program built with ThreadSanitizer, it sees our calls to libc but not our atomics. These
 * tell it that what one thread did before the first comes before what another does after the
 * second. */
void hand_over(void *what);
void take_over(void *what);

/* Moves a descriptor off the standard streams' numbers, which a daemon may have closed. */
int keep_descriptor(int fd);

/* Reads what fits, and fills the rest of the buffer, at least one byte, with NULs. */
void read_small_file(const char *path, char *buffer, size_t size);

#endif
