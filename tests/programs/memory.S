/* What is a load and what is a store. */
#include "asm.h"
FUNCTION(_start)
    mov $N, %ebx
    lea cell(%rip), %rsi
1:  mov (%rsi), %rax          /* load */
    mov %rax, 8(%rsi)         /* store */
    addq $1, cell(%rip)       /* both */
    lock xadd %rax, 8(%rsi)   /* both */
    cmp %rax, (%rsi)          /* load */
    push %rax                 /* store */
    pop %rax                  /* load */
    push (%rsi)               /* both */
    pop 8(%rsi)               /* both */
    movups (%rsi), %xmm0      /* load */
    lea 8(%rsi), %rax         /* neither, like the next two */
    nopw 0(%rax, %rax)
    prefetcht0 (%rsi)
    dec %ebx
    jnz 1b
    EXIT(0)
END(_start)

.bss
cell: .skip 16
