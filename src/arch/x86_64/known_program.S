/* Four instructions run once, ten in every pass, and one in every other pass. */
#include "arch/known_program.h"

        .globl _start
        .type _start, @function
_start: mov $KNOWN_PROGRAM_PASSES, %ebx
1:      call pass
        dec %ebx
        jnz 1b
        mov $60, %eax           /* exit */
        xor %edi, %edi
        syscall
        .size _start, . - _start

        .type pass, @function
pass:   lea -64(%rsp), %rdi
        mov $2, %ecx
        rep stosb
        mov (%rsp), %rax
        test $1, %bl
        jz 2f
        nop
2:      ret
        .size pass, . - pass

        .section .note.GNU-stack, "", @progbits
