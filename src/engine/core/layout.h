/* Offsets into struct thread, which GS points at, for assembly and for emitted code. */
#ifndef TARE_ENGINE_LAYOUT_H
#define TARE_ENGINE_LAYOUT_H

#define THREAD_SAVED_RCX 0
#define THREAD_SAVED_R11 8
#define THREAD_SAVED_SCRATCH 16
#define THREAD_REP_COUNT 24
#define THREAD_SELF 32
#define THREAD_ENGINE_STACK 40
#define THREAD_RESUME 48
#define THREAD_EXIT 56
#define THREAD_INTERRUPTED 60
#define THREAD_RSEQ_CS 64
#define THREAD_PC 72
#define THREAD_FLAGS 80
#define THREAD_REGISTERS 88
#define THREAD_HELPER 216
#define THREAD_IN_HELPER 224
#define THREAD_WANTS_ENGINE 225
#define THREAD_STEPPING 226
#define THREAD_INSTRUCTIONS 232 /* four lanes */
#define THREAD_FRAME 448
#define THREAD_CURRENT_FUNCTION 456
#define THREAD_TOTAL_CREDITED 464
#define THREAD_COUNTERS 4096

/* For return_helper: the first context's instructions, and struct call_frame. */
#define THREAD_CONTEXT_INSTRUCTIONS 0x2001010
#define FRAME_FUNCTION 8
#define FRAME_CONTEXT 24
#define FRAME_SIZE 32

/* What interruptible_syscall returns if a signal came first, or if the kernel wants the call
 * made again after the signal's handler. Both lie among the codes that the kernel keeps to itself.
 */
#define SYSCALL_NOT_MADE (-513)
#define SYSCALL_RESTARTS (-512)

#endif
