/* Loops N times, then ends with the instructions given as LAST, in the middle of a block. */
#include "asm.h"
FUNCTION(_start)
    mov $N, %ecx
1:  dec %ecx
    jnz 1b
    xor %eax, %eax
    LAST
    inc %ebx
    EXIT(0)
END(_start)
