/* A function whose loop goes back to its own first instruction, which is not a call. */
#include "asm.h"
FUNCTION(_start)
    mov $N, %ecx
    call spin
    EXIT(7)
END(_start)

FUNCTION(spin)
    dec %ecx
    jnz spin
    ret
END(spin)
