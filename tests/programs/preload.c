/* A library for LD_PRELOAD that says, once for each process that loads it, that it was loaded. */
#include <unistd.h>

__attribute__((constructor)) static void announce(void)
{
    (void)!write(STDOUT_FILENO, "preloaded\n", 10);
}
