#include "symbols/lines.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <sys/param.h>

#include "base/map.h"
#include "base/sort.h"
#include "symbols/debug_file.h"

struct line_reader {
    struct profile *profile;
    struct profile_module *module;
    struct map file_numbers; /* from a path's hash to its index plus one */
    const char *directory;   /* where the current unit was compiled */
    const char *last_path;
    uint32_t last_file;
};

/* The last part that overlaps a range, or NULL. */
static const struct profile_part *part_within(const struct profile_module *module, uint64_t start,
                                              uint64_t end)
{
    size_t before = start < end ? array_count_up_to(&module->parts, address, end - 1) : 0;
    if (!before)
        return NULL;
    const struct profile_part *part = &module->parts.items[before - 1];
    return start < part->address + part->size ? part : NULL;
}

static bool unit_ran(const struct profile_module *module, Dwarf_Die *unit)
{
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(unit, next, &base, &start, &end)) > 0;)
        if (start && part_within(module, start, end)) /* discarded code is left at 0 */
            return true;
    return false;
}

static uint32_t file_number(struct line_reader *reader, const char *path)
{
    if (path == reader->last_path)
        return reader->last_file;
    bool relative = path[0] != '/' && reader->directory && reader->directory[0] == '/';
    char *whole = relative ? xasprintf("%s/%s", reader->directory, path) : xstrdup(path);
    uint64_t *number = map_put(&reader->file_numbers, hash_text(whole));
    if (!*number) {
        array_push(&reader->module->source_files, arena_strdup(&reader->profile->arena, whole));
        *number = reader->module->source_files.count;
    }
    free(whole);
    reader->last_path = path;
    reader->last_file = (uint32_t)*number - 1;
    return reader->last_file;
}

/* Adds a row, and one that ends it; tidy_rows drops the latter wherever another row follows. */
static void add_row(struct line_reader *reader, struct profile_line row, uint64_t end)
{
    struct profile_module *module = reader->module;
    if (module->lines.count && array_last(&module->lines)->address == row.address)
        module->lines.count--;
    array_push(&module->lines, row);
    array_push(&module->lines, (struct profile_line){.address = end});
}

/* Of the rows at a function's entry, the first is its own; later ones may be of inlined code. */
static void locate_function(struct line_reader *reader, const struct profile_part *part,
                            const struct profile_line *row)
{
    struct profile_function *function = &reader->profile->functions.items[part->function];
    if (function->address == row->address && !function->line) {
        function->file = reader->module->source_files.items[row->file];
        function->line = row->line;
    }
}

static void read_unit(struct line_reader *reader, Dwarf_Die *unit)
{
    Dwarf_Lines *rows;
    size_t count;
    if (dwarf_getsrclines(unit, &rows, &count) != 0)
        return;
    Dwarf_Attribute attribute;
    reader->directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    for (size_t i = 0; i + 1 < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, i);
        Dwarf_Addr start = 0;
        Dwarf_Addr end = 0;
        bool ends_sequence = true;
        int line = 0;
        dwarf_lineaddr(row, &start);
        dwarf_lineaddr(dwarf_onesrcline(rows, i + 1), &end);
        dwarf_lineendsequence(row, &ends_sequence);
        dwarf_lineno(row, &line);
        if (ends_sequence || line <= 0)
            continue;
        const struct profile_part *part = part_within(reader->module, start, MAX(end, start + 1));
        const char *path = part ? dwarf_linesrc(row, NULL, NULL) : NULL;
        if (!path)
            continue;
        struct profile_line found = {start, file_number(reader, path), (uint32_t)line};
        locate_function(reader, part, &found);
        if (start < end)
            add_row(reader, found, end);
    }
}

/* Sorts the rows, keeps one for each address, and drops those that repeat the one before. */
static void tidy_rows(struct profile_module *module)
{
    array_sort(&module->lines, address);
    struct profile_line *rows = module->lines.items;
    size_t kept = 0;
    for (size_t i = 0; i < module->lines.count;) {
        struct profile_line row = rows[i];
        for (; i < module->lines.count && rows[i].address == row.address; i++)
            row = row.line ? row : rows[i];
        if (!kept || rows[kept - 1].line != row.line || rows[kept - 1].file != row.file)
            rows[kept++] = row;
    }
    module->lines.count = kept;
}

void lines_read(struct profile *profile, uint32_t module, const struct image *image)
{
    if (!image_section(image, ".debug_line") && !image_section(image, ".zdebug_line"))
        return;
    Dwarf *dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
    if (!dwarf)
        return;
    struct line_reader reader = {profile, .module = &profile->modules.items[module]};
    size_t header_size;
    for (Dwarf_Off offset = 0, next;
         dwarf_nextcu(dwarf, offset, &next, &header_size, NULL, NULL, NULL) == 0; offset = next) {
        Dwarf_Die unit;
        if (dwarf_offdie(dwarf, offset + header_size, &unit) && unit_ran(reader.module, &unit))
            read_unit(&reader, &unit);
    }
    dwarf_end(dwarf);
    map_free(&reader.file_numbers);
    tidy_rows(reader.module);
}

bool lines_look_up(struct profile *profile, uint32_t module)
{
    const struct profile_module *stored = &profile->modules.items[module];
    if (!stored->lines.count) {
        struct image *debug = debug_file_by_build_id(stored->build_id, stored->debug_path);
        if (debug)
            lines_read(profile, module, debug);
        image_free(debug);
    }
    return stored->lines.count > 0;
}
