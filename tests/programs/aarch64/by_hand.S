/* Every kind of instruction that the stepper tells apart, N times over. rig/stepping.py has the
 * counts, worked out from this text. Exits with 0 if the exclusive loops added up. */
#include "../asm.h"
.arch armv8.1-a
#define SYSTEM_CALL(number) mov x8, number; svc 0
#define SAVED_PC 440

FUNCTION(_start)
    adr x1, action            /* rt_sigaction(SIGTRAP, &action, NULL, 8) */
    mov x0, 5
    mov x2, 0
    mov x3, 8
    SYSTEM_CALL(134)
    adr x19, cells
    adr x21, leaf
    mov x20, N
1:  bl memory
    bl tail
    blr x21
    bl add_one
    bl add_pair
    bl add_float
    bl no_swap
    bl after_call
    brk 0                     /* does not retire */
    subs x20, x20, 1
    b.ne 1b
    ldp x0, x1, [x19]         /* 2N, from add_one and after_call; N, as a double */
    ldp x2, x3, [x19, 16]     /* N and 2N */
    fmov d0, x1
    fcvtzs x1, d0
    add x0, x0, x1
    add x0, x0, x2
    add x0, x0, x3
    subs x0, x0, 6 * N
    cset x0, ne
    SYSTEM_CALL(94)
END(_start)

FUNCTION(memory)              /* 4 loads and 3 stores */
    stp x29, x30, [sp, -16]!
    prfm pldl1keep, [x19]
    ld1 {v0.16b}, [x19]
    ldr x0, action
    stadd xzr, [x19]
    stlr x29, [sp]
    ldp x29, x30, [sp], 16
    ret
END(memory)

FUNCTION(tail)
    tbz x20, 0, leaf
    b leaf
END(tail)

FUNCTION(leaf)
    ret
END(leaf)

FUNCTION(add_one)
1:  ldxr x0, [x19]
    add x0, x0, 1
    stxr w1, x0, [x19]
    cbnz w1, 1b
    ret
END(add_one)

FUNCTION(add_pair)            /* the load overwrites its own base, and x4 counts the passes */
    add x3, x19, 16
    mov x4, 0
1:  mov x0, x3
    ldaxp x0, x1, [x0]
    add x4, x4, 1
    add x0, x0, x4
    add x1, x1, 2
    stlxp w2, x0, x1, [x3]
    cbnz w2, 1b
    ret
END(add_pair)

FUNCTION(add_float)           /* d1 goes from 0.5 to 1 within the pass */
    add x3, x19, 8
1:  fmov d1, 0.5
    ldxr x0, [x3]
    fadd d1, d1, d1
    fmov d0, x0
    fadd d0, d0, d1
    fmov x0, d0
    stxr w2, x0, [x3]
    cbnz w2, 1b
    ret
END(add_float)

FUNCTION(no_swap)             /* neither store may succeed */
    ldaxr x0, [x19]
    cbnz x0, 1f
    stxr w1, xzr, [x19]
1:  clrex
    stxr w1, xzr, [x19]
    ret
END(no_swap)

FUNCTION(after_call)          /* a system call's stop hides x7 */
    mov x7, x19
1:  SYSTEM_CALL(172)
    ldxr x0, [x7]
    add x0, x0, 1
    stxr w1, x0, [x7]
    cbnz w1, 1b
    ret
END(after_call)

FUNCTION(handler)
    ldr x0, [x2, SAVED_PC]
    add x0, x0, 4
    str x0, [x2, SAVED_PC]
    ret
END(handler)

FUNCTION(restorer)
    SYSTEM_CALL(139)
END(restorer)

.data
.balign 16
cells: .quad 0, 0, 0, 0
action: .quad handler, 0x04000004 /* SA_RESTORER | SA_SIGINFO */, restorer, 0
