/* Writes JSON as it goes. Jansson cannot hold a count above 2^63 or a name that is not UTF-8. */
#ifndef TARE_RENDER_JSON_H
#define TARE_RENDER_JSON_H

#include <stdio.h>

#include "profile/profile.h"

#define JSON_FORMAT 1

/* Starts as {.out = stream}. In every call, `key` is NULL for an array's item. */
struct json {
    FILE *out;
    unsigned depth;
    bool has_items; /* the innermost object or array */
};

/* Opens the outermost object, with the `format` and `kind` that every output has. */
void json_begin_document(struct json *json, const char *kind);

void json_begin_object(struct json *json, const char *key);
void json_end_object(struct json *json);
void json_begin_array(struct json *json, const char *key);
void json_end_array(struct json *json);

/* NULL is null. A byte that is not UTF-8 becomes the four characters \xNN. The result is also
 * safe inside an HTML script element. */
void json_text(struct json *json, const char *key, const char *text);
void json_texts(struct json *json, const char *key, const text_array *texts);
void json_count(struct json *json, const char *key, uint64_t count);
void json_signed(struct json *json, const char *key, int64_t value);
/* Infinities and NaN are null. */
void json_double(struct json *json, const char *key, double value);
void json_bool(struct json *json, const char *key, bool value);
void json_figure(struct json *json, const char *key, const struct figure *figure);

#endif
