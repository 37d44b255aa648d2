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

#endif
