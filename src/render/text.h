/* Text from outside (symbols, paths, arguments) made safe to show, and numbers made readable. */
#ifndef TARE_RENDER_TEXT_H
#define TARE_RENDER_TEXT_H

#include <stdint.h>
#include <stdio.h>

#include "profile/profile.h"

/* The length of the valid UTF-8 character at the start of non-empty text, or 0. */
size_t utf8_decode(const char *text, uint32_t *code_point);

/* A copy, to be freed, in which control characters and invalid bytes read as \xNN. */
char *text_printable(const char *text);
/* The same, but cut short if it would swamp a sentence. */
char *text_abridged(const char *text);
/* Like fprintf, but the whole result is made printable, and a newline follows. */
void text_line(FILE *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* These two take printable text. The second gives the length of the longest start that fits. */
size_t text_columns(const char *text);
size_t text_fitting(const char *text, size_t columns);

/* A line of source with spaces for its tabs. */
const char *source_line(struct arena *arena, const char *source);

/* The command as a shell would take it, to be freed. */
char *text_command(const struct profile *profile);
/* The same, but printable and cut short for a sentence, with any open quote closed. */
char *text_command_abridged(const struct profile *profile);

/* Returned by value, so that `grouped(count).text` can be an argument to printf. */
struct number_text {
    char text[40];
};

struct number_text grouped(uint64_t count); /* 1,234,567 */
struct number_text percentage(uint64_t part, uint64_t whole);
struct number_text ratio(uint64_t amount, uint64_t divisor); /* "-" for a divisor of 0 */
struct number_text real_text(double value);

#endif
