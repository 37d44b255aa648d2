#include "render/text.h"

#include <inttypes.h>
#include <locale.h>
#include <string.h>
#include <wchar.h>

size_t utf8_decode(const char *text, uint32_t *code_point)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    *code_point = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 0;
    size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t value = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3fU);
    }
    *code_point = value;
    bool surrogate = value >= 0xd800 && value <= 0xdfff;
    return value < smallest[length] || value > 0x10ffff || surrogate ? 0 : length;
}

/* Also the characters that break a line or reverse the direction of what follows. */
static bool is_control(uint32_t character)
{
    return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

char *text_printable(const char *text)
{
    char *printable = xmalloc(4 * strlen(text) + 1);
    char *end = printable;
    while (*text) {
        uint32_t character;
        size_t length = utf8_decode(text, &character);
        if (length && !is_control(character)) {
            end = mempcpy(end, text, length);
            text += length;
        } else {
            end += sprintf(end, "\\x%02x", (uint8_t)*text++);
        }
    }
    *end = '\0';
    return printable;
}

void text_line(FILE *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *line = xvasprintf(format, arguments);
    va_end(arguments);
    char *printable = text_printable(line);
    fprintf(out, "%s\n", printable);
    free(printable);
    free(line);
}

/* The locale is loaded only for the rare name that needs it. */
static size_t character_columns(uint32_t character)
{
    static locale_t unicode;
    if (character < 0x80)
        return 1;
    if (!unicode)
        unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t previous = uselocale(unicode);
    int columns = wcwidth((wchar_t)character);
    uselocale(previous);
    return columns < 0 ? 1 : (size_t)columns;
}

/* Returns the length of the longest start of the text within *columns, and sets its width. */
static size_t measure(const char *text, size_t *columns)
{
    size_t length = 0;
    size_t used = 0;
    while (text[length]) {
        uint32_t character;
        size_t size = utf8_decode(text + length, &character);
        size_t width = size ? character_columns(character) : 1;
        if (width > *columns - used)
            break;
        used += width;
        length += size ? size : 1;
    }
    *columns = used;
    return length;
}

size_t text_columns(const char *text)
{
    size_t columns = SIZE_MAX;
    measure(text, &columns);
    return columns;
}

size_t text_fitting(const char *text, size_t columns)
{
    return measure(text, &columns);
}

const char *source_line(struct arena *arena, const char *source)
{
    const size_t tab_stop = 4;
    char *line = arena_alloc(arena, tab_stop * strlen(source) + 1);
    size_t length = 0;
    for (; *source; source++) {
        line[length++] = *source == '\t' ? ' ' : *source;
        while (*source == '\t' && length % tab_stop)
            line[length++] = ' ';
    }
    line[length] = '\0';
    return line;
}

char *text_abridged(const char *text)
{
    enum {
        LONGEST = 60
    };
    char *printable = text_printable(text);
    if (text_columns(printable) > LONGEST)
        memcpy(printable + text_fitting(printable, LONGEST - 3), "...", sizeof "...");
    return printable;
}

static void append_word(byte_array *line, const char *word)
{
    if (*word && !strpbrk(word, " \t\n'\"\\$`&|;<>()*?[]{}#~!")) {
        bytes_append(line, word, strlen(word));
        return;
    }
    array_push(line, '\'');
    for (; *word; word++) {
        if (*word == '\'')
            bytes_append(line, "'\\'", 3);
        array_push(line, (uint8_t)*word);
    }
    array_push(line, '\'');
}

char *text_command(const struct profile *profile)
{
    byte_array line = {0};
    array_each (word, &profile->command) {
        if (line.count)
            array_push(&line, ' ');
        append_word(&line, *word);
    }
    array_push(&line, '\0');
    return (char *)line.items;
}

char *text_command_abridged(const struct profile *profile)
{
    char *whole = text_command(profile), *start = text_abridged(whole);
    bool quoted = false;
    for (const char *at = start; *at; at++)
        if (*at == '\'' && (quoted || at == start || at[-1] != '\\'))
            quoted = !quoted;
    char *command = xasprintf("%s%s", start, quoted ? "'" : "");
    free(start);
    free(whole);
    return command;
}

struct number_text grouped(uint64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    struct number_text result = {{0}};
    char *end = result.text;
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *end++ = ',';
        *end++ = digits[i];
    }
    return result;
}

struct number_text percentage(uint64_t part, uint64_t whole)
{
    struct number_text result = {"-"};
    if (whole)
        snprintf(result.text, sizeof result.text, "%.1f%%", 100 * (double)part / (double)whole);
    return result;
}

struct number_text ratio(uint64_t amount, uint64_t divisor)
{
    struct number_text result = {"-"};
    if (!divisor)
        return result;
    uint64_t remainder = amount % divisor;
    if (!remainder || amount / divisor >= 100)
        return grouped(amount / divisor + (remainder >= divisor - remainder));
    snprintf(result.text, sizeof result.text, "%.1f", (double)amount / (double)divisor);
    return result;
}

struct number_text real_text(double value)
{
    if (value >= 1e4 && value < 1e19)
        return grouped((uint64_t)(value + 0.5));
    struct number_text result;
    snprintf(result.text, sizeof result.text, "%.4g", value);
    return result;
}
