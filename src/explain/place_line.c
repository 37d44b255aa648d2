/* Gives a place the source line that its author would know it by. */
#include "base/sort.h"
#include "explain/build.h"

static bool is_library(const char *path)
{
    static const char *const prefixes[] = {"/usr/include/", "/usr/lib/", "/usr/src/rustc",
                                           "/rustc/"};
    for (size_t i = 0; i < LENGTH(prefixes); i++)
        if (strncmp(path, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return strstr(path, "/rustlib/") != NULL;
}

/* A function that starts with inlined library code appears to be in the library's file. */
static bool is_own(const struct profile_module *module, const struct profile_line *row,
                   const struct profile_function *function)
{
    if (!row->line)
        return false;
    const char *file = module->source_files.items[row->file];
    if (function->file && !is_library(function->file))
        return strcmp(file, function->file) == 0;
    return !is_library(file);
}

static size_t rows_up_to(const struct profile_module *module, uint64_t last)
{
    return array_count_up_to(&module->lines, address, last);
}

static const struct profile_line *lowest_own_line(const struct profile_module *module,
                                                  const struct profile_function *function,
                                                  uint64_t start, uint64_t last)
{
    const struct profile_line *best = NULL;
    for (size_t i = rows_up_to(module, start), end = rows_up_to(module, last); i && i <= end; i++) {
        const struct profile_line *row = &module->lines.items[i - 1];
        if (is_own(module, row, function) && (!best || row->line < best->line))
            best = row;
    }
    return best;
}

/* The last before an address, or else the first after it, in the same part. */
static const struct profile_line *nearest_own_line(const struct profile_module *module,
                                                   const struct profile_function *function,
                                                   uint64_t near)
{
    size_t parts = array_count_up_to(&module->parts, address, near);
    if (!parts)
        return NULL;
    const struct profile_part *part = &module->parts.items[parts - 1];
    const struct profile_line *best = NULL;
    size_t end = rows_up_to(module, part->address + part->size - 1);
    for (size_t i = rows_up_to(module, part->address); i && i <= end; i++) {
        const struct profile_line *row = &module->lines.items[i - 1];
        if (is_own(module, row, function) && (!best || row->address <= near))
            best = row;
    }
    return best;
}

/* A loop's test is often inlined from a library's iterator. */
void locate_place(struct place_found *found, const struct profile *profile,
                  const struct profile_function *function)
{
    const struct profile_module *module = &profile->modules.items[function->module];
    struct diff_place *place = &found->place;
    const struct profile_line *row = profile_line_at(module, place->address);
    if (!row || !is_own(module, row, function)) {
        const struct profile_line *own =
            lowest_own_line(module, function, found->start, place->address);
        if (own) {
            row = own;
        } else if (row && (own = nearest_own_line(module, function, found->start))) {
            place->own_file = module->source_files.items[own->file];
            place->own_line = own->line;
        }
    }
    if (!row)
        return;
    place->file = module->source_files.items[row->file];
    place->line = row->line;
    place->source = profile_source_text(module, row);
}
