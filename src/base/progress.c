#include "base/progress.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

static bool showing, left_program;

bool escape_codes_wanted(void)
{
    const char *no_colour = getenv("NO_COLOR"), *type = getenv("TERM");
    return !(no_colour && *no_colour) && !(type && strcmp(type, "dumb") == 0);
}

/* Whatever reads a pipe, such as tee or less, may write to the same terminal at any time. */
static bool terminal_is_ours(void)
{
    struct stat output;
    if (fstat(STDOUT_FILENO, &output) == 0 &&
        (S_ISFIFO(output.st_mode) || S_ISSOCK(output.st_mode)))
        return false;
    return tcgetpgrp(STDERR_FILENO) == getpgrp();
}

__attribute__((format(printf, 2, 0))) static void show(bool below_program, const char *format,
                                                       va_list arguments)
{
    if (!escape_codes_wanted() || !terminal_is_ours())
        return;
    if (below_program)
        progress_leave_program();
    char text[80] = "tare: ";
    vsnprintf(text + strlen(text), sizeof text - strlen(text), format, arguments);
    /* A line that wrapped could not be erased. */
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    fprintf(stderr, ERASE_LINE "%.*s", size.ws_col ? size.ws_col - 1 : (int)sizeof text, text);
    showing = true;
}

void progress_show(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    show(false, format, arguments);
    va_end(arguments);
}

void progress_show_below_program(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    show(true, format, arguments);
    va_end(arguments);
}

void progress_clear(void)
{
    if (showing && terminal_is_ours())
        fputs(ERASE_LINE, stderr);
    showing = false;
}

void progress_leave_program(void)
{
    if (!left_program && isatty(STDERR_FILENO))
        fputc('\n', stderr);
    left_program = true;
}
