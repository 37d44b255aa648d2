/* The views of a diff, and the words that they share. */
#ifndef TARE_RENDER_DIFF_H
#define TARE_RENDER_DIFF_H

#include <stdio.h>

#include "explain/diff.h"
#include "explain/gate.h"
#include "render/text.h"

struct diff_options {
    size_t top;              /* how many functions to list, or 0 for all */
    const struct gate *gate; /* has no checks if none was asked for */
};

void diff_text(FILE *out, const struct diff *diff, const struct diff_options *options);
void diff_json(FILE *out, const struct diff *diff, const struct diff_options *options);
void diff_markdown(FILE *out, const struct diff *diff, const struct diff_options *options);
void diff_html(FILE *out, const struct diff *diff, const struct diff_options *options);

/* Sentences, in the arena. They hold users' names as they are, so each view must escape them. */
const char *diff_headline(struct arena *arena, const struct diff *diff);
/* "Same code, same 1,000 calls; the loop at a.c:12 runs 1,000 times a call, up from 500." */
const char *diff_reason(struct arena *arena, const struct diff_function *function);
/* "A: +3,000,000 (+100%). " and then the reason. */
const char *diff_sentence(struct arena *arena, const struct diff_function *function);
/* NULL after the last region, or the first `top` unless that is 0. */
const char *region_diff_sentence(struct arena *arena, const struct diff *diff, size_t index,
                                 size_t top);
const char *region_diff_headline(struct arena *arena, const struct diff *diff);
const char *gate_sentence(struct arena *arena, const struct gate_check *check);

struct number_text signed_grouped(int64_t change);               /* +1,234 */
struct number_text signed_percentage(double change, double of);  /* +100%; "" if `of` is 0 */
struct number_text total_change(const struct diff_total *total); /* of a comparable one */
struct number_text total_value(const struct diff_total *total, enum side side);
/* Its source, or why it is not compared. */
const char *total_remark(struct arena *arena, const struct diff_total *total);

/* How many of the first changed functions deserve a sentence. */
size_t diff_sentence_count(const struct diff *diff, size_t top);
/* The sum of the changes that a list of so many leaves out. */
int64_t diff_change_after(const struct diff *diff, size_t listed);

#endif
