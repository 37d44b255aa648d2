#include "explain/region_spread.h"

#include <math.h>

double moments_mean(const struct moments *moments)
{
    return (double)moments->sum / (double)moments->passes;
}

/* The sum of squared distances from the set's own mean. Rounding can leave a difference of two
 * large sums outside what the range of values allows. */
static double scatter(const struct moments *moments)
{
    double sum = moments->squares - moments_mean(moments) * (double)moments->sum;
    double range = (double)(moments->max - moments->min);
    double least = range * range / 2, most = range * range / 4 * (double)moments->passes;
    return sum > most ? most : sum > least ? sum : least;
}

struct spread_shares counter_spread(const struct profile_counter *counter)
{
    struct moments total = counter_total(counter);
    struct spread_shares spread = {.varies = total.min < total.max};
    if (!spread.varies)
        return spread;
    const struct moments *clean = &counter->kinds[PASS_CLEAN];
    double centre = moments_mean(clean->passes ? clean : &total), all = 0;
    for (enum pass_kind kind = 0; kind < PASS_KINDS; kind++) {
        const struct moments *moments = &counter->kinds[kind];
        if (!moments->passes)
            continue;
        double offset = moments_mean(moments) - centre;
        spread.shares[kind] = scatter(moments) + offset * offset * (double)moments->passes;
        all += spread.shares[kind];
    }
    for (enum pass_kind kind = 0; kind < PASS_KINDS && all > 0; kind++)
        spread.shares[kind] /= all;
    return spread;
}

/* Student's t for a two-sided 95% range, to within 1%. */
static double student_95(uint64_t freedom)
{
    static const double few[] = {12.71, 4.30, 3.18, 2.78, 2.57};
    return freedom <= LENGTH(few) ? few[freedom - 1] : 1.96 + 2.4 / ((double)freedom - 1);
}

struct figure counter_per_pass(const struct profile_region *region,
                               const struct profile_counter *counter)
{
    const char *missing = counter_missing(region, counter);
    if (missing)
        return figure_missing(missing);
    struct moments total = counter_total(counter);
    double unit = counter_unit(counter), passes = (double)total.passes;
    struct figure figure = figure_real(moments_mean(&total) / unit, counter->source);
    if (unit == 1 && total.sum % total.passes == 0)
        figure = figure_count(total.sum / total.passes, counter->source);
    if (counter->source == SOURCE_EXACT || total.min == total.max || total.passes < 2)
        return figure;
    double margin =
        student_95(total.passes - 1) * sqrt(scatter(&total) / (passes - 1) / passes) / unit;
    figure.range = RANGE_CONFIDENCE;
    figure.low = figure.value > margin ? figure.value - margin : 0;
    figure.high = figure.value + margin;
    return figure;
}
