/* N times over, an instruction faults and a handler steps over it. */
#include "asm.h"
#define SAVED_RIP 168
FUNCTION(_start)
    mov $13, %eax             /* rt_sigaction(SIGILL, &action, NULL, 8) */
    mov $4, %edi
    lea action(%rip), %rsi
    xor %edx, %edx
    mov $8, %r10d
    syscall
    mov $N, %ebx
1:  inc %ebp
    ud2
    dec %ebx
    jnz 1b
    EXIT(0)
END(_start)

FUNCTION(handler)
    addq $2, SAVED_RIP(%rdx)
    ret
END(handler)

FUNCTION(restorer)
    mov $15, %eax
    syscall
END(restorer)

.data
action: .quad handler, 0x04000004 /* SA_RESTORER | SA_SIGINFO */, restorer, 0
