#include "render/csv.h"

#include <inttypes.h>
#include <string.h>

#include "render/text.h"

static void begin_field(struct csv *csv)
{
    if (csv->in_row)
        fputc(',', csv->out);
    csv->in_row = true;
}

void csv_text(struct csv *csv, const char *text)
{
    begin_field(csv);
    if (!text)
        return;
    char *printable = text_printable(text);
    char first = printable[strspn(printable, " ")];
    bool quoted = strpbrk(printable, "\",;") != NULL;
    if (quoted)
        fputc('"', csv->out);
    if (first && strchr("=+-@", first))
        fputc('\'', csv->out);
    for (const char *next = printable; *next; next++) {
        if (*next == '"')
            fputc('"', csv->out);
        fputc(*next, csv->out);
    }
    if (quoted)
        fputc('"', csv->out);
    free(printable);
}

void csv_count(struct csv *csv, uint64_t count)
{
    begin_field(csv);
    fprintf(csv->out, "%" PRIu64, count);
}

void csv_double(struct csv *csv, double value)
{
    begin_field(csv);
    fprintf(csv->out, "%.15g", value);
}

void csv_end_row(struct csv *csv)
{
    fputc('\n', csv->out);
    csv->in_row = false;
}

void csv_headings(struct csv *csv, const char *const *headings)
{
    for (; *headings; headings++)
        csv_text(csv, *headings);
    csv_end_row(csv);
}
