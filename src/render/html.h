/* The parts of a self-contained HTML page. All text passes through here and stays text. The
 * scripts and the style sheet are in page/. */
#ifndef TARE_RENDER_HTML_H
#define TARE_RENDER_HTML_H

#include "render/json.h"

/* Opens a page under a heading, such as "count", with the sentence that answers its question. */
void html_begin_page(FILE *out, const char *kind, const char *subject, const char *sentence);
void html_end_page(FILE *out);

/* `tag` may have attributes, as in "p class=note". Only the text may come from outside. */
void html_element(FILE *out, const char *tag, const char *text);
void html_warnings(FILE *out, const text_array *warnings);
/* Lines of text in a fixed-width font. */
void html_preformatted(FILE *out, const char *text);

/* `id` names the panel in links and scripts; `note` may be NULL. */
void html_begin_panel(FILE *out, const char *id, const char *title, const char *note);
void html_end_panel(FILE *out);

/* One of a row of figures, within <div class=cards>. */
void html_card(FILE *out, const char *name, const char *value, const char *note);

struct html_bar {
    const char *label, *amount; /* as shown */
    double value;
};

/* A small SVG chart. With `is_change`, bars run both ways from zero, and growth is red. */
void html_bar_chart(FILE *out, const struct html_bar *bars, size_t count, bool is_change);

/* A stream into memory. Close it, then free *text. */
FILE *html_capture(char **text, size_t *size);

/* Data for the script that draws `view`. Write one JSON object's members to `json` in between. */
struct html_data {
    struct json json;
    char *text;
    size_t size;
};

void html_begin_data(struct html_data *data);
void html_end_data(struct html_data *data, FILE *out, const char *view);
/* Like json_text, with control characters made visible. */
void html_data_text(struct json *json, const char *key, const char *text);

struct html_column {
    const char *heading;
    const char *type; /* name, text, prose, tag, count, ratio, share or change: see table.js */
};

/* Starts the data of the view "table", which is sortable and searchable. Each row is an array,
 * with null for a cell that is unknown. */
void html_begin_table(struct html_data *data, const struct html_column *columns, size_t count);
void html_end_table(struct html_data *data, FILE *out);

#endif
