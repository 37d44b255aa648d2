/* Calls into a shared library as many times as its argument says. */
#include <stdio.h>
#include <stdlib.h>

int first_plugin(void);

int main(int argc, char **argv)
{
    long sum = 0;

    for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 1; left > 0; left--)
        sum += first_plugin();
    printf("%ld\n", sum);
    return 0;
}
