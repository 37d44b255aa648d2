/* A function's source lines, then its instructions, each with its count. */
#include <inttypes.h>
#include <string.h>

#include "render/annotate.h"
#include "render/table.h"
#include "render/text.h"

enum {
    ROOM_FOR_INDENTS = 120 /* columns */
};

static const char *location(struct arena *arena, const struct annotated_line *line)
{
    return arena_printf(arena, "%s:%" PRIu32, basename(line->file), line->line);
}

static void add_line(struct table *table, const struct annotation *annotation, uint64_t count,
                     const char *where, const char *source)
{
    table_add(table, grouped(count).text);
    table_add(table, percentage(count, annotation->function->instructions).text);
    table_add(table, where);
    table_add(table, source ? source_line(&table->arena, source) : "");
}

static void print_lines(const struct terminal *terminal, const struct annotation *annotation)
{
    static const struct column columns[] = {{"instructions", COLUMN_NUMBER},
                                            {"share", COLUMN_NUMBER | COLUMN_OPTIONAL},
                                            {"line", COLUMN_TEXT},
                                            {"source", COLUMN_TEXT}};
    struct table table = {columns, LENGTH(columns), .cells = {0}};
    uint64_t rest = annotation->function->instructions;
    bool has_text = false;
    array_each (line, &annotation->lines) {
        const char *source = line->source;
        if (source && terminal->columns < ROOM_FOR_INDENTS)
            source += strspn(source, " \t");
        add_line(&table, annotation, line->instructions, location(&table.arena, line), source);
        rest -= line->instructions;
        has_text |= line->source != NULL;
    }
    if (rest)
        add_line(&table, annotation, rest, "(none)", NULL);
    table_finish(&table, terminal);
    if (!has_text)
        terminal_say(
            terminal->out,
            "No source text: the files were absent or newer than the build when it was counted.");
}

static const char *with_remarks(struct arena *arena,
                                const struct annotated_instruction *instruction)
{
    if (instruction->is_conditional)
        return arena_printf(arena, "%s  ; jumped %s", instruction->text,
                            grouped(instruction->taken).text);
    if (instruction->rep_iterations)
        return arena_printf(arena, "%s  ; %s iterations", instruction->text,
                            grouped(instruction->rep_iterations).text);
    return instruction->text;
}

static void print_instructions(const struct terminal *terminal, const struct annotation *annotation)
{
    const struct column columns[] = {{"count", COLUMN_NUMBER},
                                     {"address", COLUMN_NUMBER},
                                     {annotation->lines.count ? "line" : "", COLUMN_OPTIONAL},
                                     {"instruction", COLUMN_TEXT}};
    struct table table = {columns, LENGTH(columns), .cells = {0}};
    uint32_t line = PROFILE_NONE;
    array_each (instruction, &annotation->instructions) {
        bool new_line = instruction->line != line && instruction->line != PROFILE_NONE;
        line = instruction->line;
        table_add(&table, grouped(instruction->count).text);
        table_add(&table, arena_printf(&table.arena, "0x%" PRIx64, instruction->address));
        table_add(&table, new_line ? location(&table.arena, &annotation->lines.items[line]) : "");
        table_add(&table, with_remarks(&table.arena, instruction));
    }
    table_finish(&table, terminal);
}

static void print_heading(const struct terminal *terminal, const struct annotation *annotation)
{
    const struct profile_function *function = annotation->function;
    char calls[64] = "";
    if (!(function->flags & FUNCTION_CALLS_UNKNOWN))
        snprintf(calls, sizeof calls, " in %s call%s", grouped(function->calls).text,
                 function->calls == 1 ? "" : "s");
    terminal_style(terminal, STYLE_STRONG);
    terminal_say(terminal->out, "%s (%s%s%s) ran %s instruction%s%s.", function->name,
                 function->file ? basename(function->file) : "", function->file ? ", " : "",
                 profile_module_name(annotation->module), grouped(function->instructions).text,
                 function->instructions == 1 ? "" : "s", calls);
    terminal_style(terminal, STYLE_PLAIN);
}

void annotate_text(FILE *out, const struct profile *profile, const index_array *functions)
{
    struct terminal terminal = terminal_for(out);
    array_each (function, functions) {
        struct annotation annotation;
        annotate(&annotation, profile, *function);
        fputs(function == functions->items ? "" : "\n", out);
        print_heading(&terminal, &annotation);
        fputc('\n', out);
        if (annotation.lines.count)
            print_lines(&terminal, &annotation);
        else
            fputs("No source lines: build with -g, or install the module's debug package.\n", out);
        fputc('\n', out);
        print_instructions(&terminal, &annotation);
        annotation_free(&annotation);
    }
}
