/* Symbols without the endings that compilers add, which come and go between builds. */
#ifndef TARE_SYMBOLS_STEM_H
#define TARE_SYMBOLS_STEM_H

#include <stdbool.h>
#include <stddef.h>

#include "profile/profile.h"

/* The length of "f" in "f.lto_priv.0.isra.0@VERSION". */
size_t symbol_stem_length(const char *symbol);
/* The length of "f.lto_priv.0" in the same: what a function and its clones have in common. */
size_t symbol_original_length(const char *symbol);
/* The stem, demangled, to be freed. Rust's hashes go too. */
char *symbol_plain_name(const char *symbol);
bool symbol_is_rust(const char *symbol);

/* Whether a user who types `typed` means this readable name; parameters may be left out. */
bool name_answers_to(const char *name, const char *typed);
/* The same for a function's name, with or without endings, and its id and symbol. */
bool function_answers_to(const struct profile_function *function, const char *typed);

#endif
