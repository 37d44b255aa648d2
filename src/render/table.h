/* A table that fits the terminal: text is shortened and minor columns go, but numbers stay whole.
 */
#ifndef TARE_RENDER_TABLE_H
#define TARE_RENDER_TABLE_H

#include "base/alloc.h"
#include "base/array.h"
#include "render/terminal.h"

enum column_flag {
    COLUMN_TEXT = 0,
    COLUMN_NUMBER = 1,   /* set to the right, and never shortened */
    COLUMN_OPTIONAL = 2, /* left out when there is no room, the last one first */
    COLUMN_SPARE = 4,    /* left out before those, and before any text is shortened */
    COLUMN_WHOLE = 8,    /* a first column to copy from: a long cell gets a line of its own */
};

struct column {
    const char *heading; /* if the first column's is NULL, there is no row of headings */
    unsigned flags;
};

/* Starts as {columns, LENGTH(columns)}, with `.cells = {0}` to quieten the compiler. */
struct table {
    const struct column *columns;
    size_t column_count;
    text_array cells;
    struct arena arena;
};

/* Adds the next cell, row by row. The text is copied and made printable. */
void table_add(struct table *table, const char *text);
/* Adds a cell for each column; NULL is an empty one. */
void table_add_row(struct table *table, const char *const *cells);
/* Prints the table and frees it. */
void table_finish(struct table *table, const struct terminal *terminal);

#endif
