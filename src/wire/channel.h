/* Messages with descriptors, over a Unix socket between an engine and tare. */
#ifndef TARE_WIRE_CHANNEL_H
#define TARE_WIRE_CHANNEL_H

#include <stdbool.h>
#include <stddef.h>

#define CHANNEL_MAX_FDS 4

bool channel_send(int socket, const void *data, size_t size, const int *fds, size_t fd_count);

/* Returns the bytes received, or -errno. Descriptors are close-on-exec; unused ones are -1. */
long channel_receive(int socket, void *data, size_t size, int fds[CHANNEL_MAX_FDS]);

void channel_close_all(const int fds[CHANNEL_MAX_FDS]);

#endif
