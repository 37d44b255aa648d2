#include "counters/core/setting.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LONGEST_PATH = 512
};

__attribute__((format(printf, 4, 0))) static bool
read_setting(char *text, size_t size, const char *root, const char *format, va_list arguments)
{
    char path[LONGEST_PATH];
    size_t used = (size_t)snprintf(path, sizeof path, "%s", root);

    text[0] = '\0';
    if (used >= sizeof path ||
        (size_t)vsnprintf(path + used, sizeof path - used, format, arguments) >= sizeof path - used)
        return false;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t length = read(fd, text, size - 1);
    close(fd);
    if (length < 0)
        return false;
    text[length > 0 && text[length - 1] == '\n' ? length - 1 : length] = '\0';
    return true;
}

bool setting_text(char *text, size_t size, const char *root, const char *path_format, ...)
{
    va_list arguments;

    va_start(arguments, path_format);
    bool found = read_setting(text, size, root, path_format, arguments);
    va_end(arguments);
    return found;
}

static long number_or(const char *text, int base, long otherwise)
{
    char *end;
    long number = strtol(text, &end, base);

    return end == text ? otherwise : number;
}

long setting_number(long otherwise, const char *root, const char *path_format, ...)
{
    char text[32];
    va_list arguments;

    va_start(arguments, path_format);
    read_setting(text, sizeof text, root, path_format, arguments);
    va_end(arguments);
    return number_or(text, 0, otherwise);
}

long setting_field(const char *text, const char *label, int base, long otherwise)
{
    for (const char *found = text; (found = strstr(found, label)); found++)
        if (found == text || found[-1] == '\n')
            return number_or(found + strlen(label), base, otherwise);
    return otherwise;
}
