#include "render/units.h"

/* To three digits, in the largest unit that leaves at least 1. `units` ends in NULL. */
static struct number_text scaled(double amount, double step, const char *const *units)
{
    for (; units[1] && amount >= 999.5; units++)
        amount /= step;
    struct number_text result;
    snprintf(result.text, sizeof result.text, "%.3g %s", amount, *units);
    return result;
}

struct number_text size_text(double bytes)
{
    return scaled(bytes, 1024, (const char *const[]){"B", "KiB", "MiB", "GiB", "TiB", "PiB", NULL});
}

struct number_text rate_text(double bytes_per_second)
{
    return scaled(bytes_per_second, 1000,
                  (const char *const[]){"B/s", "kB/s", "MB/s", "GB/s", "TB/s", NULL});
}

struct number_text time_text(double seconds)
{
    struct number_text result = {"0 s"};
    if (seconds >= 100)
        snprintf(result.text, sizeof result.text, "%.0f s", seconds);
    else if (seconds > 0)
        result = scaled(seconds * 1e9, 1000, (const char *const[]){"ns", "us", "ms", "s", NULL});
    return result;
}

struct number_text share_text(double fraction)
{
    struct number_text result;
    snprintf(result.text, sizeof result.text, "%.0f%%", 100 * fraction);
    return result;
}

struct number_text portion_text(double fraction)
{
    return fraction > 0 && fraction < 0.005 ? (struct number_text){"<1%"} : share_text(fraction);
}
