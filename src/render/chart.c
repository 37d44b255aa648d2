#include "render/chart.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "render/html.h"

/* In the drawing's own units. */
enum {
    WIDTH = 620,
    HEIGHT = 250,
    LEFT = 70,
    RIGHT = WIDTH - 26,
    TOP = 10,
    BOTTOM = HEIGHT - 24,
    TICKS = 4,
};

/* A fixed root stands in for the logarithm, so that tare need not load libm: over the sizes and
 * times that are drawn, the two are in proportion to well within a pixel. */
enum {
    ROOT_HALVINGS = 20
};

static double stretched(const struct chart_axis *axis, double value)
{
    for (int i = 0; axis->logarithmic && i < ROOT_HALVINGS; i++)
        value = sqrt(value);
    return value;
}

static double value_at(const struct chart_axis *axis, double place)
{
    double low = stretched(axis, axis->low);
    double value = low + place * (stretched(axis, axis->high) - low);
    for (int i = 0; axis->logarithmic && i < ROOT_HALVINGS; i++)
        value *= value;
    return value;
}

double chart_place(const struct chart_axis *axis, double value)
{
    double low = stretched(axis, axis->low);
    double place = (stretched(axis, value) - low) / (stretched(axis, axis->high) - low);
    return place > 0 ? MIN(place, 1) : 0;
}

static bool has_blocks(void)
{
    static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (size_t i = 0; i < LENGTH(variables); i++) {
        const char *locale = getenv(variables[i]);
        if (locale && *locale)
            return strcasestr(locale, "utf-8") || strcasestr(locale, "utf8");
    }
    return false;
}

const char *chart_column(double place)
{
    static const char *const blocks[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const plain[] = {"_", ".", ":", "-", "=", "+", "*", "#"};
    if (!(place >= 0))
        return " ";
    return (has_blocks() ? blocks : plain)[(size_t)(MIN(place, 0.999) * 8)];
}

const char *chart_bar(struct arena *arena, double place, size_t columns)
{
    const char *bar = "";
    for (size_t i = 0; (double)i < place * (double)columns; i++)
        bar = arena_printf(arena, "%s%s", bar, chart_column(1));
    return bar;
}

static double across(const struct chart *chart, double x)
{
    return LEFT + chart_place(&chart->x, x) * (RIGHT - LEFT);
}

static double down(const struct chart *chart, double y)
{
    return BOTTOM - chart_place(&chart->y, y) * (BOTTOM - TOP);
}

static void draw_label(FILE *out, double x, double y, const char *anchor, const char *text)
{
    char tag[128];
    snprintf(tag, sizeof tag, "text x=%.1f y=%.1f text-anchor=%s fill=var(--faint)", x, y, anchor);
    html_element(out, tag, text);
}

static void draw_axes(FILE *out, const struct chart *chart)
{
    for (int tick = 0; tick <= TICKS; tick++) {
        double x = value_at(&chart->x, (double)tick / TICKS);
        double y = value_at(&chart->y, (double)tick / TICKS);
        fprintf(out, "<path d=\"M%d %.1fH%d\" stroke=\"var(--rule)\"/>\n", LEFT, down(chart, y),
                RIGHT);
        draw_label(out, LEFT - 8, down(chart, y) + 4, "end", chart->y.text(y).text);
        draw_label(out, across(chart, x), HEIGHT - 6, "middle", chart->x.text(x).text);
    }
}

static void draw_stretch(FILE *out, const struct chart *chart, const struct chart_point *first,
                         size_t count)
{
    fputs("<polygon fill=\"var(--tint)\" points=\"", out);
    for (size_t i = 0; i < count; i++)
        fprintf(out, "%.1f,%.1f ", across(chart, first[i].x), down(chart, first[i].high));
    for (size_t i = count; i--;)
        fprintf(out, "%.1f,%.1f ", across(chart, first[i].x), down(chart, first[i].low));
    fputs("\"/>\n<polyline fill=none stroke=var(--accent) stroke-width=2 points=\"", out);
    for (size_t i = 0; i < count; i++)
        fprintf(out, "%.1f,%.1f ", across(chart, first[i].x), down(chart, first[i].y));
    fputs("\"/>\n", out);
}

static void draw_mark(FILE *out, const struct chart *chart, const struct chart_mark *mark)
{
    double x = mark->vertical ? across(chart, mark->at) : RIGHT;
    double y = mark->vertical ? TOP : down(chart, mark->at);
    fprintf(out, "<path d=\"M%.1f %.1f%c%d\" stroke=var(--caution) stroke-dasharray=\"4 4\"/>\n", x,
            y, mark->vertical ? 'V' : 'H', mark->vertical ? BOTTOM : LEFT);
    draw_label(out, x - 4, y + 14, "end", mark->label);
}

static void grow_axes(struct chart *chart)
{
    array_each (point, &chart->points) {
        chart->x.high = MAX(point->x, chart->x.high);
        chart->y.high = MAX(point->high, chart->y.high);
    }
    array_each (mark, &chart->marks) {
        struct chart_axis *axis = mark->vertical ? &chart->x : &chart->y;
        axis->high = MAX(mark->at, axis->high);
    }
}

void chart_html(FILE *out, struct chart *chart)
{
    grow_axes(chart);
    fputs("<div>", out);
    html_element(out, "h3", chart->title);
    fprintf(out, "<svg role=img viewBox=\"0 0 %d %d\" font-size=12>\n", WIDTH, HEIGHT);
    html_element(out, "title", chart->title);
    draw_axes(out, chart);
    for (size_t start = 0, end = 0; start < chart->points.count; start = ++end) {
        while (end < chart->points.count && !isnan(chart->points.items[end].y))
            end++;
        if (end > start)
            draw_stretch(out, chart, &chart->points.items[start], end - start);
    }
    array_each (mark, &chart->marks)
        draw_mark(out, chart, mark);
    fputs("</svg></div>\n", out);
    array_free(&chart->points);
    array_free(&chart->marks);
}
