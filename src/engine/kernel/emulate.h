/* Instructions that the engine carries out in the processor's place. */
#ifndef TARE_ENGINE_EMULATE_H
#define TARE_ENGINE_EMULATE_H

#include <Zydis/Zydis.h>

#include "engine/core/thread.h"

/* The answer must stay the same for the life of the process. */
bool is_emulated(ZydisMnemonic mnemonic);

/* Carries out the instruction at thread->pc, which has been counted, on the thread's registers,
 * with the engine's lock held. False if it raised a fault instead. */
bool emulate_instruction(struct thread *thread, const uint8_t *code, unsigned length);

#endif
