#include "render/annotate.h"
#include "render/json.h"

static void write_location(struct json *json, const struct annotated_line *line)
{
    json_text(json, "file", line->file);
    json_count(json, "line", line->line);
}

static void write_lines(struct json *json, const struct annotation *annotation)
{
    json_begin_array(json, "lines");
    array_each (line, &annotation->lines) {
        json_begin_object(json, NULL);
        write_location(json, line);
        if (line->source)
            json_text(json, "source", line->source);
        json_count(json, "instructions", line->instructions);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_code(struct json *json, const struct annotation *annotation)
{
    json_begin_array(json, "code");
    array_each (instruction, &annotation->instructions) {
        json_begin_object(json, NULL);
        json_count(json, "address", instruction->address);
        json_text(json, "text", instruction->text);
        json_count(json, "count", instruction->count);
        if (instruction->is_conditional)
            json_count(json, "taken", instruction->taken);
        if (instruction->rep_iterations)
            json_count(json, "rep_iterations", instruction->rep_iterations);
        if (instruction->line != PROFILE_NONE)
            write_location(json, &annotation->lines.items[instruction->line]);
        json_end_object(json);
    }
    json_end_array(json);
}

void annotate_json(FILE *out, const struct profile *profile, const index_array *functions)
{
    struct json json = {.out = out};
    json_begin_document(&json, profile->kind);
    json_begin_array(&json, "functions");
    array_each (index, functions) {
        struct annotation annotation;
        annotate(&annotation, profile, *index);
        const struct profile_function *function = annotation.function;
        json_begin_object(&json, NULL);
        json_text(&json, "id", function->id);
        json_text(&json, "name", function->name);
        json_text(&json, "module", profile_module_name(annotation.module));
        if (function->flags & FUNCTION_CALLS_UNKNOWN)
            json_text(&json, "calls", NULL);
        else
            json_count(&json, "calls", function->calls);
        json_count(&json, "instructions", function->instructions);
        write_lines(&json, &annotation);
        write_code(&json, &annotation);
        json_end_object(&json);
        annotation_free(&annotation);
    }
    json_end_array(&json);
    json_end_object(&json);
}
