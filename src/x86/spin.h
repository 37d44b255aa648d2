/* Tells a loop that waits for another thread from one that works. */
#ifndef TARE_X86_SPIN_H
#define TARE_X86_SPIN_H

#include "x86/describe.h"

#define X86_LONGEST_SPIN 48

/* Takes the instructions of a loop in order of address. It spins if it pauses, or if only another
 * thread can end it: its branches depend on nothing but memory that it reads again and again. */
bool x86_is_spin(const struct x86_code *instructions, size_t count);

#endif
