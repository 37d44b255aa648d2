#include "render/json.h"

#include <inttypes.h>
#include <math.h>

#include "render/text.h"

/* Deeper values share a line, which puts each function on one of its own. */
enum {
    DEEPEST_INDENTED = 2
};

static void write_string(FILE *out, const char *text)
{
    fputc('"', out);
    while (*text) {
        uint32_t character;
        size_t length = utf8_decode(text, &character);
        if (!length)
            fprintf(out, "\\\\x%02x", (uint8_t)*text);
        else if (character == '"' || character == '\\')
            fprintf(out, "\\%c", *text);
        else if (character < 0x20 || (character >= 0x7f && character < 0xa0) ||
                 character == 0x2028 || character == 0x2029 ||
                 (character == '<' && (text[1] == '/' || text[1] == '!')))
            fprintf(out, "\\u%04" PRIx32, character);
        else
            fwrite_unlocked(text, 1, length, out);
        text += length ? length : 1;
    }
    fputc('"', out);
}

static void begin_value(struct json *json, const char *key)
{
    if (json->has_items)
        fputs(json->depth > DEEPEST_INDENTED ? ", " : ",", json->out);
    if (json->depth && json->depth <= DEEPEST_INDENTED)
        fprintf(json->out, "\n%*s", 2 * (int)json->depth, "");
    json->has_items = true;
    if (key) {
        write_string(json->out, key);
        fputs(": ", json->out);
    }
}

static void begin_container(struct json *json, const char *key, char bracket)
{
    begin_value(json, key);
    fputc(bracket, json->out);
    json->depth++;
    json->has_items = false;
}

static void end_container(struct json *json, char bracket)
{
    json->depth--;
    if (json->has_items && json->depth < DEEPEST_INDENTED)
        fprintf(json->out, "\n%*s", 2 * (int)json->depth, "");
    fputc(bracket, json->out);
    json->has_items = true;
    if (!json->depth)
        fputc('\n', json->out);
}

void json_begin_document(struct json *json, const char *kind)
{
    json_begin_object(json, NULL);
    json_count(json, "format", JSON_FORMAT);
    json_text(json, "kind", kind);
}

void json_begin_object(struct json *json, const char *key)
{
    begin_container(json, key, '{');
}

void json_end_object(struct json *json)
{
    end_container(json, '}');
}

void json_begin_array(struct json *json, const char *key)
{
    begin_container(json, key, '[');
}

void json_end_array(struct json *json)
{
    end_container(json, ']');
}

void json_text(struct json *json, const char *key, const char *text)
{
    begin_value(json, key);
    if (text)
        write_string(json->out, text);
    else
        fputs("null", json->out);
}

void json_texts(struct json *json, const char *key, const text_array *texts)
{
    json_begin_array(json, key);
    array_each (text, texts)
        json_text(json, NULL, *text);
    json_end_array(json);
}

void json_count(struct json *json, const char *key, uint64_t count)
{
    begin_value(json, key);
    fprintf(json->out, "%" PRIu64, count);
}

void json_signed(struct json *json, const char *key, int64_t value)
{
    begin_value(json, key);
    fprintf(json->out, "%" PRId64, value);
}

void json_double(struct json *json, const char *key, double value)
{
    char text[32];
    snprintf(text, sizeof text, "%.15g", value);
    if (strtod(text, NULL) != value)
        snprintf(text, sizeof text, "%.17g", value);
    begin_value(json, key);
    fputs(isfinite(value) ? text : "null", json->out);
}

void json_bool(struct json *json, const char *key, bool value)
{
    begin_value(json, key);
    fputs(value ? "true" : "false", json->out);
}

void json_figure(struct json *json, const char *key, const struct figure *figure)
{
    json_begin_object(json, key);
    if (figure->missing) {
        json_text(json, "value", NULL);
        json_text(json, "missing", figure->missing);
    } else {
        if (figure->is_count)
            json_count(json, "value", figure->count);
        else
            json_double(json, "value", figure->value);
        json_text(json, "source", figure_source_name(figure->source));
        if (figure->coverage > 0) {
            json_bool(json, "scaled", true);
            json_double(json, "coverage", figure->coverage);
        }
        if (figure->range != RANGE_NONE) {
            json_double(json, "low", figure->low);
            json_double(json, "high", figure->high);
            json_text(json, "range", figure_range_name(figure->range));
        }
    }
    json_end_object(json);
}
