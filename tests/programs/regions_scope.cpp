// The C++ guards, with an allocation and an exception inside.
#include "tare.hpp"

#ifndef SIZE
#define SIZE 1000
#endif

static void work()
{
    TARE_SCOPE("scope");
    char *volatile memory = new char[SIZE];
    delete[] memory;
}

int main()
{
    for (int i = 0; i < 3; i++)
        work();
    try {
        tare::pass pass(tare_region_get("thrown"));
        pass.pause();
        pass.resume();
        throw 0;
    } catch (int status) {
        return status;
    }
}
