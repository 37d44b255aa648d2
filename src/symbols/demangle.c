#include "symbols/demangle.h"

#include <libiberty/demangle.h>

char *demangle(const char *symbol)
{
    if (symbol[0] != '_' || (symbol[1] != 'Z' && symbol[1] != 'R'))
        return NULL;
    /* Rust first: its older symbols are valid C++ too, but come out with escapes and a hash. */
    char *name = rust_demangle(symbol, 0);
    return name ? name : cplus_demangle_v3(symbol, DMGL_PARAMS | DMGL_ANSI);
}
