#ifndef TARE_SYMBOLS_DEMANGLE_H
#define TARE_SYMBOLS_DEMANGLE_H

/* A C++ or Rust symbol in readable form, to be freed; NULL for any other. */
char *demangle(const char *symbol);
/* The same with no parameter list or return type. */
char *demangle_without_parameters(const char *symbol);

#endif
