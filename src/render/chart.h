/* Small charts: a row of characters for the terminal, and a curve for a page. */
#ifndef TARE_RENDER_CHART_H
#define TARE_RENDER_CHART_H

#include "render/units.h"

struct chart_axis {
    double low, high;
    bool logarithmic;
    struct number_text (*text)(double value);
};

/* Where a value lies along an axis, from 0 to 1. */
double chart_place(const struct chart_axis *axis, double value);

/* These two use block characters in a UTF-8 locale, and ASCII elsewhere. A place of NaN is blank.
 */
const char *chart_bar(struct arena *arena, double place, size_t columns);
const char *chart_column(double place);

/* A `y` of NaN leaves a gap. */
struct chart_point {
    double x, y, low, high;
};

/* A dashed line across the chart. */
struct chart_mark {
    const char *label;
    double at;
    bool vertical;
};

struct chart {
    const char *title;
    struct chart_axis x, y; /* they grow upwards to hold everything */
    ARRAY(struct chart_point) points;
    ARRAY(struct chart_mark) marks;
};

/* Draws the chart in SVG, with a band from `low` to `high`, and frees it. */
void chart_html(FILE *out, struct chart *chart);

#endif
