/* What the engine asks of tare. Each request is a connection of its own, so that the engine keeps
 * no descriptor. */
#ifndef TARE_ENGINE_REQUESTS_H
#define TARE_ENGINE_REQUESTS_H

#include "wire/functions.h"
#include "wire/ledger.h"

/* Asks tare for the descriptors that start an engine. False if it is gone or out of reach. */
bool request_engine(int fds[ENGINE_FD_COUNT]);

/* Hands tare a mapped file, in case it is deleted before tare has read its names. */
void request_keep_file(int fd);

/* The table of a mapped file's functions. Never NULL, but it may be empty. */
const struct function_start *request_functions(const struct code_origin *origin, const char *path,
                                               size_t *count);

#endif
