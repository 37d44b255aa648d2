#include "cli/command.h"

#include <errno.h>
#include <string.h>

#include "render/text.h"

int command_failed(const struct command *command, const struct error *error)
{
    text_line(stderr, "tare: %s", error->message);
    return error->status ? error->status : command->failure_status;
}

void command_misused(const struct command *command, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *mistake = xvasprintf(format, arguments);
    va_end(arguments);
    text_line(stderr, "tare: %s (see tare %s --help)", mistake, command->name);
    free(mistake);
    exit(command->failure_status);
}

int finish_printing(int status)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    text_line(stderr, "tare: cannot write to standard output: %s", strerror(errno));
    return STATUS_ERROR;
}
