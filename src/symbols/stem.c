#include "symbols/stem.h"

#include <ctype.h>
#include <string.h>

#include "base/alloc.h"
#include "base/array.h"
#include "symbols/demangle.h"

static const struct ending {
    const char *word;
    bool is_clone; /* else it tells functions of one name apart */
    bool needs_number;
} endings[] = {
    {".isra", true, true},      {".constprop", true, true},   {".part", true, true},
    {".cold", true, false},     {".localalias", true, false}, {".specialized", true, true},
    {".argprom", true, false},  {".argelim", true, false},    {".clone", true, true},
    {".lto_priv", false, true}, {".llvm", false, true},       {".__uniq", false, true},
};

static size_t without_number(const char *symbol, size_t length)
{
    size_t digits = length;
    while (digits && isdigit((unsigned char)symbol[digits - 1]))
        digits--;
    return digits < length && digits > 1 && symbol[digits - 1] == '.' ? digits - 1 : length;
}

static size_t without_ending(const char *symbol, size_t length, bool only_clones)
{
    size_t end = without_number(symbol, length);
    for (const struct ending *ending = endings; ending < endings + LENGTH(endings); ending++) {
        size_t size = strlen(ending->word);
        if (end > size && memcmp(symbol + end - size, ending->word, size) == 0 &&
            (end < length || !ending->needs_number))
            return ending->is_clone || !only_clones ? end - size : length;
    }
    /* LLVM numbers statics of one name, and GCC nested functions. Go's names have more dots. */
    return !only_clones && !memchr(symbol, '.', end) ? end : length;
}

static size_t without_endings(const char *symbol, bool only_clones)
{
    size_t length = strcspn(symbol, "@.");
    if (symbol[length] != '.')
        return length;
    length += strcspn(symbol + length, "@");
    for (size_t shorter; (shorter = without_ending(symbol, length, only_clones)) < length;)
        length = shorter;
    return length;
}

size_t symbol_stem_length(const char *symbol)
{
    return without_endings(symbol, false);
}

size_t symbol_original_length(const char *symbol)
{
    return without_endings(symbol, true);
}

char *symbol_plain_name(const char *symbol)
{
    char *stem = xstrdup(symbol);
    stem[symbol_stem_length(symbol)] = '\0';
    char *readable = demangle(stem);
    if (!readable)
        return stem;
    free(stem);
    return readable;
}

bool symbol_is_rust(const char *symbol)
{
    const size_t hash_size = sizeof "17h0123456789abcdefE" - 1;
    if (strncmp(symbol, "_ZN", 3) != 0)
        return strncmp(symbol, "_R", 2) == 0;
    size_t length = symbol_stem_length(symbol);
    return length > hash_size && memcmp(symbol + length - hash_size, "17h", 3) == 0 &&
           strspn(symbol + length - hash_size + 3, "0123456789abcdef") == 16;
}

bool name_answers_to(const char *name, const char *typed)
{
    size_t length = strlen(typed);
    return length && strncmp(name, typed, length) == 0 &&
           (!name[length] || name[length] == '(' || name[length] == '[');
}

bool function_answers_to(const struct profile_function *function, const char *typed)
{
    if (name_answers_to(function->name, typed) || strcmp(function->id, typed) == 0)
        return true;
    if (!function->symbol || (function->flags & FUNCTION_STUB))
        return false;
    size_t length = strlen(typed);
    return strncmp(function->symbol, typed, length) == 0 &&
           (!function->symbol[length] || length == symbol_stem_length(function->symbol));
}
