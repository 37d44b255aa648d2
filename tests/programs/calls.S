/* Every way into a function, N times each. */
#include "asm.h"
FUNCTION(_start)
    mov $N, %ebx
1:  call leaf
    lea leaf(%rip), %rax
    call *%rax
    call *slot(%rip)
    call tail
    call indirect_tail
    call conditional_tail
    call split
    dec %ebx
    jnz 1b
    mov $5, %edi
    call recurse
    EXIT(0)
END(_start)

FUNCTION(leaf)
    ret
END(leaf)

FUNCTION(tail)
    jmp leaf
END(tail)

FUNCTION(indirect_tail)
    jmp *%rax
END(indirect_tail)

/* Goes on to leaf when %ebx is odd. */
FUNCTION(conditional_tail)
    test $1, %bl
    jnz leaf
    ret
END(conditional_tail)

FUNCTION(split)
    jmp split.cold
.Lback:
    ret
END(split)

FUNCTION(recurse)
    dec %edi
    jz 1f
    call recurse
1:  ret
END(recurse)

.type split.cold, @function
split.cold:
    nop
    jmp .Lback
END(split.cold)

.data
slot: .quad leaf
