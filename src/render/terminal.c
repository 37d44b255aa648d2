#include "render/terminal.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "base/progress.h"
#include "render/text.h"

struct terminal terminal_for(FILE *out)
{
    struct terminal terminal = {.out = out, .columns = SIZE_MAX};
    struct winsize size = {0};
    if (ioctl(fileno(out), TIOCGWINSZ, &size) == 0) {
        terminal.colour = escape_codes_wanted();
        terminal.columns = size.ws_col ? size.ws_col : 80;
    }
    const char *setting = getenv("COLUMNS");
    long columns = setting && !size.ws_col ? strtol(setting, NULL, 10) : 0;
    if (columns > 0)
        terminal.columns = (size_t)columns;
    return terminal;
}

void terminal_style(const struct terminal *terminal, enum style style)
{
    static const char *const codes[] = {"\033[0m", "\033[1m", "\033[2m"};
    if (terminal->colour)
        fputs(codes[style], terminal->out);
}

/* A word longer than the line stays whole: it may be a path to copy. */
static size_t line_length(const char *text, size_t columns)
{
    size_t length = text_fitting(text, columns);
    const char *space = text[length] ? memrchr(text, ' ', length + 1) : NULL;
    if (space && space > text + strspn(text, " "))
        return (size_t)(space - text);
    return length + strcspn(text + length, " ");
}

/* The text is printable, and the bytes from `strong` up to `plain` stand out. */
static void wrap(const struct terminal *terminal, const char *text, const char *indent,
                 size_t strong, size_t plain)
{
    enum {
        NARROWEST = 20
    };
    size_t at = 0;
    for (const char *margin = ""; text[at]; margin = indent) {
        size_t columns = MAX(terminal->columns, NARROWEST + strlen(margin)) - strlen(margin);
        size_t end = at + line_length(text + at, columns);
        size_t from = MIN(MAX(strong, at), end), to = MIN(MAX(plain, at), end);
        fprintf(terminal->out, "%s%.*s", margin, (int)(from - at), text + at);
        if (from < to) {
            terminal_style(terminal, STYLE_STRONG);
            fprintf(terminal->out, "%.*s", (int)(to - from), text + from);
            terminal_style(terminal, STYLE_PLAIN);
        }
        fprintf(terminal->out, "%.*s\n", (int)(end - to), text + to);
        at = end + (text[end] == ' ');
    }
}

void terminal_wrap(const struct terminal *terminal, const char *text, const char *indent)
{
    char *printable = text_printable(text);
    wrap(terminal, printable, indent, 0, 0);
    free(printable);
}

void terminal_headline(const struct terminal *terminal, const char *before, const char *figure,
                       const char *after)
{
    char *text = xasprintf("%s%s%s", before, figure, after);
    wrap(terminal, text, "  ", strlen(before), strlen(before) + strlen(figure));
    free(text);
}

void terminal_say(FILE *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *sentence = xvasprintf(format, arguments);
    va_end(arguments);
    struct terminal terminal = terminal_for(out);
    terminal_wrap(&terminal, sentence, "  ");
    free(sentence);
}
