/* The passages between translated code, the engine and the kernel. See switch.h. */
#include <sys/syscall.h>

#include "engine/core/layout.h"

#define REGISTER(number) %gs:THREAD_REGISTERS + 8 * (number)

.macro entry name
    .globl \name
    .hidden \name
\name:
.endm

/* Translated code keeps r10 and r11 in the thread anyway. */
.macro each_register action
    \action %rax, 0
    \action %rcx, 1
    \action %rdx, 2
    \action %rbx, 3
    \action %rbp, 5
    \action %rsi, 6
    \action %rdi, 7
    \action %r8, 8
    \action %r9, 9
    \action %r12, 12
    \action %r13, 13
    \action %r14, 14
    \action %r15, 15
.endm

/* The program may have the processor trap on unaligned accesses, which the engine makes. */
.macro clear_alignment_check flags
    testl $0x40000, \flags
    jz 9f
    pushq $0
    popfq
9:
.endm

.macro save name, number
    mov \name, REGISTER(\number)
.endm

.macro load name, number
    mov REGISTER(\number), \name
.endm

    .text
    .globl _start
_start:
    mov %rsp, %rdi
    lea first_stack_end(%rip), %rsp
    call engine_main

entry leave_cache
    mov %rsp, REGISTER(4)
    mov %gs:THREAD_ENGINE_STACK, %rsp
    pushfq
    popq %gs:THREAD_FLAGS
    each_register save
entry run_dispatcher
    mov %gs:THREAD_ENGINE_STACK, %rsp
    clear_alignment_check %gs:THREAD_FLAGS
    cld
    mov %gs:THREAD_SELF, %rdi
    call dispatch
    mov %rax, %gs:THREAD_RESUME
entry enter_cache
    cmpb $0, %gs:THREAD_INTERRUPTED
    jne run_dispatcher
    pushq %gs:THREAD_FLAGS
    popfq
    each_register load
    mov REGISTER(4), %rsp
    jmp *%gs:THREAD_RESUME
entry enter_cache_end

entry call_helper
    push %rax
    lahf
    seto %al
    push %rax
3:  .irp name, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    push %\name
    .endr
    mov %gs:THREAD_SELF, %rdi
    mov 88(%rsp), %rsi
    mov %gs:THREAD_SAVED_SCRATCH, %rdx
    movb $1, THREAD_IN_HELPER(%rdi)
    call *THREAD_HELPER(%rdi)
    movb $0, %gs:THREAD_IN_HELPER
    .irp name, r11, r10, r9, r8, rdi, rsi, rdx, rcx
    pop %\name
    .endr
    cmpb $0, %gs:THREAD_WANTS_ENGINE
    jne 2f
1:  pop %rax
    add $127, %al
    sahf
    pop %rax
    ret
2:  movb $1, %gs:THREAD_STEPPING
    pushfq
    orl $0x100, (%rsp)
    popfq
    jmp 1b

entry return_helper
    push %rax
    lahf
    seto %al
    push %rax
    mov %gs:THREAD_FRAME, %r10
    mov %gs:THREAD_SAVED_SCRATCH, %r11
    lea -8(%r11), %rax
    cmp %rax, (%r10)
    jne 3b
    mov %gs:THREAD_INSTRUCTIONS, %r11
    add %gs:THREAD_INSTRUCTIONS + 8, %r11
    add %gs:THREAD_INSTRUCTIONS + 16, %r11
    add %gs:THREAD_INSTRUCTIONS + 24, %r11
    mov %r11, %rax
    sub %gs:THREAD_TOTAL_CREDITED, %r11
    mov %rax, %gs:THREAD_TOTAL_CREDITED
    mov FRAME_CONTEXT(%r10), %eax
    lea (%rax, %rax, 4), %rax
    add %r11, %gs:THREAD_CONTEXT_INSTRUCTIONS(, %rax, 8)
    mov %gs:THREAD_SAVED_SCRATCH, %r11
4:  sub $FRAME_SIZE, %r10
    cmp %r11, (%r10)
    jb 4b
    mov %r10, %gs:THREAD_FRAME
    mov FRAME_FUNCTION(%r10), %rax
    mov %rax, %gs:THREAD_CURRENT_FUNCTION
    jmp 1b
entry call_helper_end

entry interruptible_syscall
    mov %rdi, %rax
    mov %rsi, %r11
    mov (%r11), %rdi
    mov 8(%r11), %rsi
    mov 16(%r11), %rdx
    mov 24(%r11), %r10
    mov 32(%r11), %r8
    mov 40(%r11), %r9
    xor %ecx, %ecx
entry syscall_check
    cmpb $0, %gs:THREAD_INTERRUPTED
    jne 1f
    syscall
entry syscall_done
    ret
1:  mov $SYSCALL_NOT_MADE, %rax
    ret

entry clone_thread
    push %rbx
    mov %rdx, %rbx
    mov %rdi, %rax
    mov (%rsi), %rdi
    mov 16(%rsi), %rdx
    mov 24(%rsi), %r10
    mov 32(%rsi), %r8
    mov 8(%rsi), %rsi
    syscall
    test %rax, %rax
    jz 1f
    pop %rbx
    ret
1:  mov %rbx, %rdi
    call thread_main

entry exit_thread
    movl $0, (%rdi)
    mov %rsi, %rax
    mov %rdx, %rdi
    syscall

entry enter_signal_handler
    pushfq
    pop %rax
    clear_alignment_check %eax
    jmp catch_signal

entry return_from_signal
    mov $SYS_rt_sigreturn, %eax
    syscall

entry guarded_begin
entry guarded_copy
    mov %rdx, %rcx
    rep movsb
    mov $1, %eax
    ret

entry guarded_read
    mov (%rsi), %rax
    mov %rax, (%rdi)
    mov $1, %eax
    ret

entry guarded_xrstor
    mov %rsi, %rax
    mov %rsi, %rdx
    shr $32, %rdx
    xrstor64 (%rdi)
    mov $1, %eax
    ret

entry guarded_fxrstor
    fxrstor64 (%rdi)
    mov $1, %eax
    ret

entry guarded_rdpmc
    mov %edi, %ecx
    rdpmc
    mov %eax, (%rsi)
    mov %edx, 4(%rsi)
    mov $1, %eax
    ret

entry guarded_failure
    xor %eax, %eax
    ret

    .bss
    .balign 16
    .skip 131072
first_stack_end:

    .section .note.GNU-stack, "", @progbits
