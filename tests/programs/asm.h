/* Macros for the assembly programs, which have no libc. */
/* clang-format off */
#define FUNCTION(name) .globl name; .type name, @function; name:
#define END(name) .size name, . - name

/* Three instructions. */
#define EXIT(status) mov $status, %edi; mov $231, %eax; syscall

/* The tests vary this: few enough to single-step, or enough to be recompiled as hot code. */
#ifndef N
#define N 10
#endif
