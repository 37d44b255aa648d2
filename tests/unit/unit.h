/* What every unit test needs: cmocka with its prerequisites, and seeded random numbers. */
#ifndef TARE_TESTS_UNIT_H
#define TARE_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* cmocka's macro would hide tare's function. */
#undef fail

static inline uint64_t next_random(uint64_t *state)
{
    *state ^= *state << 13;
    *state ^= *state >> 7;
    *state ^= *state << 17;
    return *state;
}

#define TEST(name) static void name(void **state __attribute__((unused)))

#endif
