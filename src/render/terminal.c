#include "render/terminal.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

struct terminal terminal_for(FILE *out)
{
    struct terminal terminal = {.out = out, .columns = SIZE_MAX};
    struct winsize size = {0};
    if (ioctl(fileno(out), TIOCGWINSZ, &size) == 0) {
        const char *no_colour = getenv("NO_COLOR");
        const char *type = getenv("TERM");
        terminal.colour = !(no_colour && *no_colour) && !(type && strcmp(type, "dumb") == 0);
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
