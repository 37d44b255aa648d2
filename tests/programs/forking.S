/* Parent and child each call leaf N times; the N calls before the fork are counted once. */
#include "asm.h"
FUNCTION(_start)
    call work
    mov $57, %eax             /* fork */
    syscall
    call work
    mov $61, %eax             /* wait4(-1, NULL, 0, NULL), which fails at once in the child */
    mov $-1, %edi
    xor %esi, %esi
    xor %edx, %edx
    xor %r10d, %r10d
    syscall
    EXIT(0)
END(_start)

FUNCTION(work)
    mov $N, %ebx
1:  call leaf
    dec %ebx
    jnz 1b
    ret
END(work)

FUNCTION(leaf)
    ret
END(leaf)
