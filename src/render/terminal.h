/* What the stream that we print on can do. */
#ifndef TARE_RENDER_TERMINAL_H
#define TARE_RENDER_TERMINAL_H

#include <stdbool.h>
#include <stdio.h>

struct terminal {
    FILE *out;
    size_t columns; /* SIZE_MAX for a file or pipe, unless COLUMNS is set */
    bool colour;
};

enum style {
    STYLE_PLAIN,
    STYLE_STRONG,
    STYLE_FAINT
};

struct terminal terminal_for(FILE *out);
/* Does nothing without colour. */
void terminal_style(const struct terminal *terminal, enum style style);

/* Prints text made printable, broken at spaces to fit; lines after the first are indented. */
void terminal_wrap(const struct terminal *terminal, const char *text, const char *indent);
/* The same for a sentence, formatted as by fprintf. */
void terminal_say(FILE *out, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* The same for a sentence in three printable parts, of which the figure stands out. */
void terminal_headline(const struct terminal *terminal, const char *before, const char *figure,
                       const char *after);

#endif
