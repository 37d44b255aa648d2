/* Runs by_hand in a child, and waits for it: 14 instructions in the parent and 6 in the child. */
#include "../asm.h"
FUNCTION(_start)
    mov x0, 17                /* clone(SIGCHLD, NULL) */
    mov x1, 0
    mov x8, 220
    svc 0
    cbz x0, 1f
    mov x1, sp                /* wait4(child, &status, 0, NULL) */
    mov x2, 0
    mov x3, 0
    mov x8, 260
    svc 0
    ldrh w0, [sp]
    rev16 w0, w0              /* brings the exit status down */
    mov x8, 94
    svc 0
1:  adr x0, path              /* execve(path, argv, NULL) */
    add x1, sp, 8
    mov x2, 0
    mov x8, 221
    svc 0
END(_start)

path: .asciz "/bin/by_hand"
