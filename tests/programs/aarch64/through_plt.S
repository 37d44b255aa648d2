/* Calls into a shared library three times. It has no libc, which is slow to load step by step. */
#include "../asm.h"
FUNCTION(_start)
    mov x19, 3
1:  bl first_plugin
    subs x19, x19, 1
    b.ne 1b
    mov x0, 0
    mov x8, 94
    svc 0
END(_start)
