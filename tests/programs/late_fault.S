/* Walks a page and a half of which only the page is there, and faults in a loop that is hot. */
#include "asm.h"
FUNCTION(_start)
    mov $9, %eax              /* mmap(0x10000000, 4096, read and write, private fixed anonymous) */
    mov $0x10000000, %edi
    mov $4096, %esi
    mov $3, %edx
    mov $0x32, %r10d
    syscall
#ifdef REPEATED
    mov $6144, %ecx
    rep stosb
#else
1:  inc %ebx
    movb $1, (%rdi)
    inc %rdi
    jmp 1b
#endif
END(_start)
