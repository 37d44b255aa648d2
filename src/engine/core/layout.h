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
#define THREAD_COUNTERS 4096

/* What interruptible_syscall returns if a signal came first, or if the kernel wants the call
 * made again after the signal's handler. Both lie among the codes that the kernel keeps to itself.
 */
#define SYSCALL_NOT_MADE (-513)
#define SYSCALL_RESTARTS (-512)

#endif
