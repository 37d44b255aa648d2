#include "render/html.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "render/text.h"

extern const unsigned char page_style[], page_script[];

static void write_text(FILE *out, const char *text)
{
    char *printable = text_printable(text);
    for (const char *next = printable; *next; next++) {
        if (strchr("<>&\"'", *next))
            fprintf(out, "&#%d;", *next);
        else
            fputc(*next, out);
    }
    free(printable);
}

void html_element(FILE *out, const char *tag, const char *text)
{
    fprintf(out, "<%s>", tag);
    write_text(out, text);
    fprintf(out, "</%.*s>\n", (int)strcspn(tag, " "), tag);
}

void html_begin_page(FILE *out, const char *kind, const char *subject, const char *sentence)
{
    fputs("<!DOCTYPE html>\n<html lang=en>\n<head>\n<meta charset=utf-8>\n"
          "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
          "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; "
          "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n",
          out);
    char *title = xasprintf("tare %s: %s", kind, subject);
    html_element(out, "title", title);
    fprintf(out, "<style>\n%s</style>\n</head>\n<body>\n<header>\n", page_style);
    html_element(out, "p class=subject", title);
    html_element(out, "h1", sentence);
    fputs("</header>\n<noscript><p class=warning>Tables and flame graphs need JavaScript.</p>"
          "</noscript>\n",
          out);
    free(title);
}

void html_end_page(FILE *out)
{
    fprintf(out, "<script>\n%s</script>\n</body>\n</html>\n", page_script);
}

void html_warnings(FILE *out, const text_array *warnings)
{
    array_each (warning, warnings)
        html_element(out, "p class=warning", *warning);
}

void html_preformatted(FILE *out, const char *text)
{
    char *copy = xstrdup(text);
    fputs("<pre>", out);
    for (char *rest = copy; rest && *rest;) {
        write_text(out, strsep(&rest, "\n"));
        fputc('\n', out);
    }
    fputs("</pre>\n", out);
    free(copy);
}

void html_begin_panel(FILE *out, const char *id, const char *title, const char *note)
{
    fprintf(out, "<section id=%s>\n", id);
    html_element(out, "h2", title);
    if (note)
        html_element(out, "p class=note", note);
}

void html_end_panel(FILE *out)
{
    fputs("</section>\n", out);
}

void html_card(FILE *out, const char *name, const char *value, const char *note)
{
    fputs("<div class=card>", out);
    html_element(out, "span", name);
    html_element(out, "b", value);
    html_element(out, "small", note);
    fputs("</div>\n", out);
}

void html_bar_chart(FILE *out, const struct html_bar *bars, size_t count, bool is_change)
{
    double low = 0;
    double high = 0;
    for (size_t i = 0; i < count; i++) {
        low = MIN(low, bars[i].value);
        high = MAX(high, bars[i].value);
    }
    double scale = high > low ? 100 / (high - low) : 0;
    fputs("<div class=bars>\n", out);
    for (const struct html_bar *bar = bars; bar < bars + count; bar++) {
        const char *change = bar->value > 0 ? "worse" : "better";
        html_element(out, "span class=name", bar->label);
        fprintf(out,
                "<svg aria-hidden=true class=%s><rect x=\"%.2f%%\" width=\"%.2f%%\" "
                "height=\"100%%\" rx=\"2\"/></svg>\n",
                is_change ? change : "plain", (MIN(bar->value, 0) - low) * scale,
                fabs(bar->value) * scale);
        html_element(out, "span class=count", bar->amount);
    }
    fputs("</div>\n", out);
}

FILE *html_capture(char **text, size_t *size)
{
    FILE *stream = open_memstream(text, size);
    if (!stream)
        abort();
    return stream;
}

void html_begin_data(struct html_data *data)
{
    *data = (struct html_data){.size = 0};
    data->json.out = html_capture(&data->text, &data->size);
    json_begin_object(&data->json, NULL);
}

void html_end_data(struct html_data *data, FILE *out, const char *view)
{
    json_end_object(&data->json);
    fclose(data->json.out);
    fprintf(out, "<script type=\"application/json\" data-view=%s>", view);
    for (size_t i = 0; i < data->size; i++) {
        if (data->text[i] == '<')
            fputs("\\u003c", out);
        else
            fputc_unlocked(data->text[i], out);
    }
    fputs("</script>\n", out);
    free(data->text);
}

void html_data_text(struct json *json, const char *key, const char *text)
{
    char *printable = text ? text_printable(text) : NULL;
    json_text(json, key, printable);
    free(printable);
}

void html_begin_table(struct html_data *data, const struct html_column *columns, size_t count)
{
    struct json *json = &data->json;
    html_begin_data(data);
    json_begin_array(json, "columns");
    for (size_t i = 0; i < count; i++) {
        json_begin_object(json, NULL);
        html_data_text(json, "heading", columns[i].heading);
        json_text(json, "type", columns[i].type);
        json_end_object(json);
    }
    json_end_array(json);
    json_begin_array(json, "rows");
}

void html_end_table(struct html_data *data, FILE *out)
{
    json_end_array(&data->json);
    html_end_data(data, out, "table");
}
