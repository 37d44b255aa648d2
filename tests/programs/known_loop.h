/* A loop whose every count is known, and differs from the others. */
#ifndef TARE_TESTS_KNOWN_LOOP_H
#define TARE_TESTS_KNOWN_LOOP_H

#include <stdint.h>

/* A pass also has 4 loads, 3 stores, and 2 branches of which 1 is conditional. */
#define LOOP_INSTRUCTIONS UINT64_C(9)

/* One more instruction sets it up. */
static inline __attribute__((always_inline)) void known_loop(uint64_t passes)
{
    uint64_t cell;

    __asm__ volatile("   mov %1, %%rcx\n"
                     "1: mov %%rcx, %0\n"
                     "   mov %%rcx, %0\n"
                     "   incq %0\n"
                     "   mov %0, %%rax\n"
                     "   add %0, %%rax\n"
                     "   cmp %0, %%rax\n"
                     "   jmp 2f\n"
                     "2: dec %%rcx\n"
                     "   jnz 1b\n"
                     : "=m"(cell)
                     : "g"(passes)
                     : "rax", "rcx", "cc");
}

#endif
