#include "symbols/demangle.h"

#include <libiberty/demangle.h>

static char *demangle_with(const char *symbol, int options)
{
    if (symbol[0] != '_' || (symbol[1] != 'Z' && symbol[1] != 'R'))
        return NULL;
    /* Rust first: its older symbols are valid C++ too, but come out with escapes and a hash. */
    char *name = rust_demangle(symbol, 0);
    return name ? name : cplus_demangle_v3(symbol, options);
}

char *demangle(const char *symbol)
{
    return demangle_with(symbol, DMGL_PARAMS | DMGL_ANSI);
}

char *demangle_without_parameters(const char *symbol)
{
    return demangle_with(symbol, DMGL_ANSI);
}
