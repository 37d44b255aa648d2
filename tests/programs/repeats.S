/* String instructions: each is one instruction, however often it repeats. */
#include "asm.h"
FUNCTION(_start)
    mov $N, %ebx
1:  lea buffer(%rip), %rdi
    xor %eax, %eax
    mov $20, %ecx
    rep stosb                 /* 20 repeats */
    rep stosb                 /* none: %rcx is 0 by now */
    lea text(%rip), %rsi
    mov $2, %ecx
    rep movsq                 /* 2 */
    lea text(%rip), %rdi
    mov $-1, %rcx
    repne scasb               /* 6, the NUL included */
    lea text(%rip), %rdi
    lea other(%rip), %rsi
    mov $5, %ecx
    repe cmpsb                /* 4, the difference included */
    lodsb                     /* not repeated */
    call old_return
    dec %ebx
    jnz 1b
    EXIT(0)
END(_start)

FUNCTION(old_return)
    rep ret                   /* not a string instruction */
END(old_return)

.data
text: .asciz "hello"
other: .asciz "help!"
buffer: .skip 64
