/* The views of one profile. */
#ifndef TARE_RENDER_REPORT_H
#define TARE_RENDER_REPORT_H

#include <stdio.h>

#include "profile/profile.h"
#include "render/terminal.h"

struct report_options {
    size_t top; /* how many functions to list, or 0 for all */
    bool brief; /* the summary after a run, not the whole report */
};

void report_text(FILE *out, const struct profile *profile, const struct report_options *options);
void report_json(FILE *out, const struct profile *profile, const struct report_options *options);
void report_csv(FILE *out, const struct profile *profile, const struct report_options *options);
void report_html(FILE *out, const struct profile *profile, const struct report_options *options);
/* These two need counts by function, and always hold them all. */
void report_callgrind(FILE *out, const struct profile *profile,
                      const struct report_options *options);
void report_folded(FILE *out, const struct profile *profile, const struct report_options *options);

/* The text of each kind of profile, in a file of its own: a sentence, then the tables behind it.
 * report_text picks one by kind, and adds how the program ended and the warnings. */
void count_text(const struct terminal *terminal, const struct profile *profile,
                const struct report_options *options);
void sample_text(const struct terminal *terminal, const struct profile *profile,
                 const struct report_options *options);

/* The panels that a kind adds to its page; report_html.c lists them. */
void count_html(FILE *out, const struct profile *profile, const struct report_options *options);

/* Every total with its source and range, or why it is missing. */
void totals_text(const struct terminal *terminal, const struct profile *profile);

#endif
