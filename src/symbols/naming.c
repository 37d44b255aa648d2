#include "symbols/naming.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "symbols/demangle.h"
#include "symbols/stem.h"

/* The length of "libfoo" in "libfoo-1.2", "libfoo1.2" or Rust's "libfoo-0123456789abcdef". */
static size_t without_version(const char *name, size_t length)
{
    enum {
        RUST_HASH = 16
    };
    size_t end = length;
    if (length > RUST_HASH + 1 && name[length - RUST_HASH - 1] == '-' &&
        strspn(name + length - RUST_HASH, "0123456789abcdef") == RUST_HASH)
        return length - RUST_HASH - 1;
    while (end && (isdigit((unsigned char)name[end - 1]) || name[end - 1] == '.'))
        end--;
    if (end < 2 || !memchr(name + end, '.', length - end))
        return length;
    return end - (name[end - 1] == '-');
}

/* The measured program's own file name is left out of ids, as are libraries' versions. */
void namer_enter_module(struct namer *namer, const struct profile_module *module)
{
    const char *name = profile_module_name(module);
    const char *suffix = strstr(name, ".so");
    while (suffix && suffix[3] != '\0' && suffix[3] != '.')
        suffix = strstr(suffix + 1, ".so");
    namer->module_name = name;
    if (suffix) {
        size_t length = without_version(name, (size_t)(suffix - name));
        namer->module_id = arena_text(&namer->profile->arena, name, length);
    } else if (module->kind == MODULE_FILE && !namer->program_seen) {
        namer->module_id = "program";
        namer->program_seen = true;
    } else {
        namer->module_id = name;
    }
}

/* Joins texts up to a NULL. There are thousands of functions, and printf is slow. */
static const char *join(struct arena *arena, const char *const *texts)
{
    size_t size = 1;
    for (const char *const *text = texts; *text; text++)
        size += strlen(*text);
    char *joined = arena_alloc(arena, size);
    for (char *end = joined; *texts; texts++)
        end = stpcpy(end, *texts);
    return joined;
}

#define JOIN(arena, ...) join(arena, (const char *const[]){__VA_ARGS__, NULL})

static const char *unique_id(struct namer *namer, const char *file, const char *name,
                             const char *suffix)
{
    struct arena *arena = &namer->profile->arena;
    const char *id =
        JOIN(arena, namer->module_id, ":", file ? file : "", file ? ":" : "", name, suffix);
    uint64_t uses = ++*map_put(&namer->id_uses, hash_text(id));
    return uses == 1 ? id : arena_printf(arena, "%s#%" PRIu64, id, uses);
}

/* Rust's symbols hold hashes that change from build to build, so its names stand in for them. */
static const char *lasting_symbol(struct arena *arena, const char *symbol, const char *readable)
{
    if (readable && symbol_is_rust(symbol))
        return readable;
    size_t length = symbol_stem_length(symbol);
    return symbol[length] ? arena_text(arena, symbol, length) : symbol;
}

static void name_by_symbol(struct namer *namer, struct profile_function *function,
                           const struct piece *piece, const char *suffix)
{
    struct arena *arena = &namer->profile->arena;
    const char *symbol = arena_text(arena, piece->name, strcspn(piece->name, "@"));
    char *readable = demangle(symbol);
    function->symbol = symbol;
    function->name =
        readable || *suffix ? JOIN(arena, readable ? readable : symbol, suffix) : symbol;
    function->file = piece->file ? arena_strdup(arena, piece->file) : NULL;
    const char *file = piece->has_namesake && piece->file ? basename(piece->file) : NULL;
    function->id = unique_id(namer, file, lasting_symbol(arena, symbol, readable), suffix);
    free(readable);
}

void namer_name(struct namer *namer, struct profile_function *function, const struct piece *piece)
{
    struct arena *arena = &namer->profile->arena;
    const char *suffix = piece->kind == PIECE_STUB ? "@plt" : "";
    function->flags |= piece->kind == PIECE_STUB ? FUNCTION_STUB : 0;
    if (!piece->name) {
        char address[sizeof "0x" + 16];
        snprintf(address, sizeof address, "0x%" PRIx64, function->address);
        function->flags |= FUNCTION_UNNAMED;
        function->name = JOIN(arena, namer->module_name, "+", address, suffix);
        function->id = unique_id(namer, NULL, address, suffix);
    } else if (piece->kind == PIECE_LABEL) {
        function->name = arena_strdup(arena, piece->name);
        function->id = unique_id(namer, NULL, piece->name, "");
    } else {
        name_by_symbol(namer, function, piece, suffix);
    }
}

void namer_free(struct namer *namer)
{
    map_free(&namer->id_uses);
}
