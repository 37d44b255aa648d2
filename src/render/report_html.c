/* A profile of any kind as a page: its sentence, warnings and totals, then its kind's panels. */
#include <string.h>

#include "render/html.h"
#include "render/memory.h"
#include "render/report.h"
#include "render/text.h"

/* A kind that is not listed gets its text report as its panel. */
static const struct {
    const char *kind;
    void (*write)(FILE *, const struct profile *, const struct report_options *);
} panels[] = {
    {"count", count_html},
    {"memory", memory_html},
};

static void write_total(FILE *out, const struct profile_total *total)
{
    const struct figure *figure = &total->figure;
    if (figure->missing) {
        html_card(out, total->name, "missing", figure->missing);
        return;
    }
    const char *source = figure_source_name(figure->source);
    char *note = figure->range == RANGE_NONE
                     ? xstrdup(source)
                     : xasprintf("%s, %s to %s (%s)", source, real_text(figure->low).text,
                                 real_text(figure->high).text, figure_range_name(figure->range));
    html_card(out, total->name,
              (figure->is_count ? grouped(figure->count) : real_text(figure->value)).text, note);
    free(note);
}

static void write_warnings(FILE *out, const struct profile *profile)
{
    char *ending = profile->signal
                       ? xasprintf("The program was ended by signal %d (%s).", profile->signal,
                                   strsignal(profile->signal))
                       : xasprintf("The program exited with status %d.", profile->exit_status);
    if (profile->exit_status)
        html_element(out, "p class=warning", ending);
    free(ending);
    if (profile->partial)
        html_element(out, "p class=warning", "These figures cover only part of the run.");
    html_warnings(out, &profile->warnings);
}

static void write_conditions(FILE *out, const struct profile *profile)
{
    fputs("<footer><dl>\n", out);
    array_each (fact, &profile->facts) {
        html_element(out, "dt", fact->name);
        html_element(out, "dd", fact->value);
    }
    fputs("</dl></footer>\n", out);
}

static void write_panels(FILE *out, const struct profile *profile,
                         const struct report_options *options, const char *text)
{
    for (size_t i = 0; i < LENGTH(panels); i++) {
        if (strcmp(panels[i].kind, profile->kind) == 0) {
            panels[i].write(out, profile, options);
            return;
        }
    }
    html_begin_panel(out, "report", "Report", NULL);
    html_preformatted(out, text);
    html_end_panel(out);
}

void report_html(FILE *out, const struct profile *profile, const struct report_options *options)
{
    char *text;
    size_t size;
    FILE *capture = html_capture(&text, &size);
    report_text(capture, profile, options);
    fclose(capture);

    char *command = text_command(profile);
    int length = (int)strcspn(text, "\n");
    char *sentence = xasprintf("%.*s", length, text);
    html_begin_page(out, profile->kind, command,
                    length && text[length - 1] == '.' ? sentence : command);
    write_warnings(out, profile);
    fputs("<div class=cards>\n", out);
    array_each (total, &profile->totals)
        write_total(out, total);
    fputs("</div>\n", out);
    write_panels(out, profile, options, text);
    write_conditions(out, profile);
    html_end_page(out);
    free(sentence);
    free(command);
    free(text);
}
