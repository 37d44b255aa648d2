/* Sizes, rates and short times for people. Sizes are binary; rates are decimal, as on data sheets.
 */
#ifndef TARE_RENDER_UNITS_H
#define TARE_RENDER_UNITS_H

#include "render/text.h"

struct number_text size_text(double bytes);            /* 1.5 MiB */
struct number_text rate_text(double bytes_per_second); /* 14.2 GB/s */
struct number_text time_text(double seconds);          /* 26 ns */
struct number_text share_text(double fraction);        /* 72% */
struct number_text portion_text(double fraction); /* the same, but <1% where 0% would mislead */

#endif
