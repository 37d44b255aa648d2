/* The address mode's emitted code. Before an access comes a probe, which looks its line up in a
 * small direct-mapped filter. Nearly all accesses end there, as they would hit the first cache.
 * The rest call simulate.h. Probes keep the flags and every register. */
#ifndef TARE_ENGINE_PROBE_H
#define TARE_ENGINE_PROBE_H

#include "engine/core/recorder.h"
#include "engine/translate/rewrite.h"

/* The most code that the probes of one instruction take, in either area. */
static inline unsigned probe_code_size(void)
{
    return options.addresses ? 272 : 0;
}

/* Before each instruction of a node in turn, whether it touches memory or not. */
void emit_probes(const struct cursor *cursor, struct shape shape);

/* After a rep instruction, when it is known how far it went. */
void emit_string_probes(const struct cursor *cursor, struct shape shape);

#endif
