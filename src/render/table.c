#include "render/table.h"

#include <sys/param.h>

#include "render/text.h"

enum {
    GAP = 2,
    COMFORTABLE_TEXT = 24,
    NARROWEST_TEXT = 6,
    WIDEST_PADDING = 80
};

#define ELLIPSIS "..."

void table_add(struct table *table, const char *text)
{
    char *printable = text_printable(text);
    array_push(&table->cells, arena_strdup(&table->arena, printable));
    free(printable);
}

void table_add_row(struct table *table, const char *const *cells)
{
    for (size_t i = 0; i < table->column_count; i++)
        table_add(table, cells[i] ? cells[i] : "");
}

/* A width of 0 hides a column. */
static size_t shown_width(const struct table *table, const size_t *widths, size_t i, size_t cap)
{
    return table->columns[i].flags & COLUMN_NUMBER ? widths[i] : MIN(widths[i], cap);
}

static size_t total_width(const struct table *table, const size_t *widths, size_t cap)
{
    size_t total = 0;
    for (size_t i = 0; i < table->column_count; i++)
        total += widths[i] ? shown_width(table, widths, i, cap) + (total ? GAP : 0) : 0;
    return total;
}

static void hide(const struct table *table, size_t *widths, size_t room, unsigned flag, size_t cap)
{
    for (size_t i = table->column_count; i-- && total_width(table, widths, cap) > room;)
        if (table->columns[i].flags & flag)
            widths[i] = 0;
}

static void fit(const struct table *table, size_t *widths, size_t room)
{
    hide(table, widths, room, COLUMN_SPARE, SIZE_MAX);
    hide(table, widths, room, COLUMN_OPTIONAL, COMFORTABLE_TEXT);
    if (total_width(table, widths, SIZE_MAX) <= room)
        return;
    size_t cap = room;
    while (cap > NARROWEST_TEXT && total_width(table, widths, cap) > room)
        cap--;
    for (size_t i = 0; i < table->column_count; i++)
        widths[i] = shown_width(table, widths, i, MAX(cap, NARROWEST_TEXT));
}

/* Padding is held back in *owed until something follows it, so no line ends in spaces. */
static void print_cell(FILE *out, const char *text, size_t width, unsigned flags, size_t *owed)
{
    char *shortened = NULL;
    if (text_columns(text) > width && flags & COLUMN_WHOLE) {
        fprintf(out, "%s\n", text);
        text = "";
    } else if (text_columns(text) > width) {
        int length = (int)text_fitting(text, width - (sizeof ELLIPSIS - 1));
        text = shortened = xasprintf("%.*s" ELLIPSIS, length, text);
    }
    /* One very long name should not push every other row's last column out of sight. */
    size_t padded = MIN(width, WIDEST_PADDING);
    size_t padding = padded - MIN(text_columns(text), padded);
    *owed += flags & COLUMN_NUMBER ? padding : 0;
    if (*text) {
        fprintf(out, "%*s%s", (int)*owed, "", text);
        *owed = 0;
    }
    *owed += GAP + (flags & COLUMN_NUMBER ? 0 : padding);
    free(shortened);
}

/* Prints the headings if `cells` is NULL. */
static void print_row(const struct table *table, const size_t *widths, const char *const *cells,
                      FILE *out)
{
    size_t owed = 0;
    for (size_t i = 0; i < table->column_count; i++)
        if (widths[i])
            print_cell(out, cells ? cells[i] : table->columns[i].heading, widths[i],
                       table->columns[i].flags, &owed);
}

void table_finish(struct table *table, const struct terminal *terminal)
{
    size_t count = table->column_count;
    size_t *widths = xcalloc(count, sizeof *widths);
    bool headed = table->columns[0].heading != NULL;
    for (size_t i = 0; i < count; i++) {
        widths[i] = headed ? text_columns(table->columns[i].heading) : 0;
        for (size_t cell = i; cell < table->cells.count; cell += count)
            widths[i] = MAX(widths[i], text_columns(table->cells.items[cell]));
    }
    fit(table, widths, terminal->columns);
    if (headed) {
        terminal_style(terminal, STYLE_FAINT);
        print_row(table, widths, NULL, terminal->out);
        terminal_style(terminal, STYLE_PLAIN);
        fputc('\n', terminal->out);
    }
    for (size_t first = 0; count && first + count <= table->cells.count; first += count) {
        print_row(table, widths, table->cells.items + first, terminal->out);
        fputc('\n', terminal->out);
    }
    free(widths);
    array_free(&table->cells);
    arena_free(&table->arena);
}
