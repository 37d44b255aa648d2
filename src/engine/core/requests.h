/* What the engine asks of tare. Each request is a connection of its own, so that the engine keeps
 * no descriptor. */
#ifndef TARE_ENGINE_REQUESTS_H
#define TARE_ENGINE_REQUESTS_H

#include "wire/functions.h"
#include "wire/ledger.h"

/* Asks tare for the descriptors that start an engine. False if it is gone or out of reach. */
bool request_engine(int fds[ENGINE_FD_COUNT]);

/* Hands tare a file, which may be gone by the time that tare wants to read it. */
void request_keep(enum request_kind kind, int fd);

/* The table of a mapped file's functions. Never NULL, but it may be empty. */
const struct function_start *request_functions(const struct code_origin *origin, const char *path,
                                               size_t *count);

#endif
