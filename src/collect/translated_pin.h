/* Tells a run's engines what to pin. */
#ifndef TARE_COLLECT_TRANSLATED_PIN_H
#define TARE_COLLECT_TRANSLATED_PIN_H

#include "base/error.h"
#include "collect/pinning.h"

/* A word of TARE_ENGINE_OPTIONS, for tests. The file that follows stands in for the host's
 * processor: a line for each cpuid leaf, with leaf, subleaf, eax, ebx, ecx and edx in hexadecimal.
 */
#define RECORDED_HOST_OPTION "host="

/* Fails if the host lacks the level of processor that is asked for. */
bool pins_request(const struct pinning *pinning, struct pin_ledger *pins, struct error *error);

#endif
