/* A diff as a pull-request comment. */
#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "render/diff.h"
#include "render/memory_diff.h"

enum {
    LONGEST_CELL = 100,
    LONGEST_SENTENCE = 700,
    MOST_WARNINGS = 20,
};

static bool in_word(char c)
{
    return isalnum((unsigned char)c);
}

static void put_character(FILE *out, const char *text, size_t i)
{
    char c = text[i];
    bool after_word = i && in_word(text[i - 1]);
    if (c == '<' || c == '>' || c == '&')
        fputs(c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&amp;", out);
    else if ((c == '@' && !after_word) || c == '#' || (c == ':' && text[i + 1] == '/'))
        fprintf(out, "&#%d;&#8203;", c); /* no mention, reference or link */
    else if (strchr("\\`*[]|~$!", c) || (c == '_' && !(after_word && in_word(text[i + 1]))))
        fprintf(out, "\\%c", c);
    else
        fputc(c, out);
}

static void put_text(FILE *out, const char *text, size_t longest)
{
    char *printable = text_printable(text);
    size_t length = text_fitting(printable, longest);
    for (size_t i = 0; i < length; i++)
        put_character(out, printable, i);
    fputs(printable[length] ? "..." : "", out);
    free(printable);
}

static void put_sentence(FILE *out, const char *before, const char *text, const char *after)
{
    fputs(before, out);
    put_text(out, text, LONGEST_SENTENCE);
    fputs(after, out);
}

static void put_functions(FILE *out, const struct diff *diff, size_t top)
{
    size_t listed = top ? MIN(top, diff->changed.count) : diff->changed.count;
    fputs("\n| Function | Change | From calls | From work | Old | New | Cause |\n"
          "|---|--:|--:|--:|--:|--:|---|\n",
          out);
    for (size_t i = 0; i < listed; i++) {
        const struct diff_function *function = diff->changed.items[i];
        fputs("| ", out);
        put_text(out, function->label, LONGEST_CELL);
        fprintf(out, " | %s | %s | %s | %s | %s | %s |\n", signed_grouped(function->change).text,
                signed_grouped(function->from_calls).text, signed_grouped(function->from_work).text,
                grouped(function->costs[OLD].instructions).text,
                grouped(function->costs[NEW].instructions).text, diff_cause_name(function->cause));
    }
    if (listed < diff->changed.count)
        fprintf(out, "| (%s more) | %s | | | | | |\n", grouped(diff->changed.count - listed).text,
                signed_grouped(diff_change_after(diff, listed)).text);
}

static void put_totals(FILE *out, struct arena *arena, const struct diff *diff)
{
    fputs("\n| Total | Old | New | Change | % | Source |\n|---|--:|--:|--:|--:|---|\n", out);
    array_each (total, &diff->totals) {
        fputs("| ", out);
        put_text(out, total->name, LONGEST_CELL);
        fprintf(out, " | %s | %s | ", total_value(total, OLD).text, total_value(total, NEW).text);
        if (total->incomparable)
            fputs("| ", out);
        else
            fprintf(out, "%s | %s ", total_change(total).text,
                    signed_percentage(total->change, total->figures[OLD]->value).text);
        put_sentence(out, "| ", total_remark(arena, total), " |\n");
    }
}

void diff_markdown(FILE *out, const struct diff *diff, const struct diff_options *options)
{
    struct arena arena = {0};
    put_sentence(out, "**", diff_headline(&arena, diff), "**\n");
    array_each (check, &options->gate->checks)
        put_sentence(out, check->exceeded ? "\n**" : "\n", gate_sentence(&arena, check),
                     check->exceeded ? "**\n" : "\n");
    const char *stall;
    for (size_t i = 0; (stall = memory_diff_sentence(&arena, diff, i, options->top)); i++)
        put_sentence(out, i ? "- " : "\n- ", stall, "\n");
    for (size_t i = 0; i < diff_sentence_count(diff, options->top); i++)
        put_sentence(out, i ? "- " : "\n- ", diff_sentence(&arena, diff->changed.items[i]), "\n");
    const char *region;
    for (size_t i = 0; (region = region_diff_sentence(&arena, diff, i, options->top)); i++)
        put_sentence(out, i ? "- " : "\n- ", region, "\n");
    if (diff->changed.count)
        put_functions(out, diff, options->top);
    if (diff->totals.count)
        put_totals(out, &arena, diff);
    for (size_t i = 0; i < diff->warnings.count && i < MOST_WARNINGS; i++)
        put_sentence(out, "\n> Warning: ", diff->warnings.items[i], "\n");
    if (diff->warnings.count > MOST_WARNINGS)
        fprintf(out, "\n> %zu more warnings are left out.\n", diff->warnings.count - MOST_WARNINGS);
    arena_free(&arena);
}
