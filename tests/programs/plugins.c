/* Opens, calls and closes two libraries in turn; each tends to land where the other was. */
#include <dlfcn.h>

#include "cases.h"

static long use(const char *path, const char *name)
{
    void *library = dlopen(path, RTLD_NOW);
    long sum = 0;

    CHECK(library != NULL);
    int (*function)(void) = (int (*)(void))dlsym(library, name);
    for (int i = 0; i < 2000; i++)
        sum += function();
    dlclose(library);
    return sum;
}

static void alternate(void)
{
    for (int round = 0; round < 3; round++) {
        printf("%ld\n", use(arguments[2], "first_plugin"));
        printf("%ld\n", use(arguments[3], "second_plugin"));
    }
}

MAIN(CASE(alternate))
