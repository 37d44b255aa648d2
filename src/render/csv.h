/* Writes CSV that a spreadsheet opens without running anything. */
#ifndef TARE_RENDER_CSV_H
#define TARE_RENDER_CSV_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Starts as {.out = stream}. */
struct csv {
    FILE *out;
    bool in_row;
};

/* NULL is an empty field. Text that could be taken for a formula gets a leading apostrophe. */
void csv_text(struct csv *csv, const char *text);
void csv_count(struct csv *csv, uint64_t count);
void csv_double(struct csv *csv, double value);
void csv_end_row(struct csv *csv);
/* A whole row; the list ends in NULL. */
void csv_headings(struct csv *csv, const char *const *headings);

#endif
