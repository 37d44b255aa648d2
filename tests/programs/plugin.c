/* A shared library. Two builds of it differ in one constant and in one function's name. */
#ifndef VALUE
#define VALUE 1
#define NAME first_plugin
#endif

int NAME(void)
{
    return VALUE;
}
