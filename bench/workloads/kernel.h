/* A kernel stays one function, compiled with no knowledge of its caller. clang lacks noipa. */
#ifndef TARE_BENCH_KERNEL_H
#define TARE_BENCH_KERNEL_H

#ifdef __clang__
#define KERNEL_ATTRIBUTES __attribute__((noinline, aligned(64)))
#else
#define KERNEL_ATTRIBUTES __attribute__((noipa, aligned(64)))
#endif

#endif
