#include "engine/core/runtime.h"

#include <sys/mman.h>

#include "engine/core/recorder.h"

struct text {
    char *next, *last;
};

static void put_text(struct text *text, const char *piece)
{
    while (*piece && text->next < text->last)
        *text->next++ = *piece++;
}

static void put_number(struct text *text, uint64_t number, unsigned base)
{
    char digits[24];
    char *first = digits + sizeof digits;

    *--first = '\0';
    do {
        *--first = "0123456789abcdef"[number % base];
        number /= base;
    } while (number);
    put_text(text, first);
}

static void put_signed(struct text *text, long number)
{
    put_text(text, number < 0 ? "-" : "");
    put_number(text, number < 0 ? -(uint64_t)number : (uint64_t)number, 10);
}

size_t format_list(char *buffer, size_t size, const char *format, va_list arguments)
{
    struct text text = {buffer, buffer + size - 1};

    for (; *format; format++) {
        if (*format != '%')
            put_text(&text, (const char[]){*format, '\0'});
        else if (*++format == 's')
            put_text(&text, va_arg(arguments, const char *));
        else if (*format == 'd')
            put_signed(&text, (long)va_arg(arguments, int));
        else if (*++format == 'd')
            put_signed(&text, va_arg(arguments, long));
        else
            put_number(&text, va_arg(arguments, uint64_t), 16);
    }
    buffer[text.next - buffer] = '\0';
    return (size_t)(text.next - buffer);
}

size_t format_text(char *buffer, size_t size, const char *format, ...)
{
    va_list arguments;
    size_t length;

    va_start(arguments, format);
    length = format_list(buffer, size, format, arguments);
    va_end(arguments);
    return length;
}

static void print_line(const char *format, va_list arguments)
{
    char line[512];
    size_t length = format_text(line, sizeof line, "tare-engine %ld: ", sys(gettid));

    length += format_list(line + length, sizeof line - length, format, arguments);
    line[length++] = '\n';
    sys(write, 2, line, length);
}

void trace(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
}

void give_up(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    if (!ledger || ledger->closed)
        print_line(format, arguments);
    else if (!atomic_exchange(&ledger->failed, true))
        format_list(ledger->failure, sizeof ledger->failure, format, arguments);
    va_end(arguments);
    for (;;)
        sys(exit_group, 125);
}

void *reserve_memory(uint64_t size, uint64_t alignment)
{
    uint64_t slack = alignment - PAGE_BYTES;
    long start = sys(mmap, NULL, size + slack, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (sys_failed(start))
        give_up("the translator cannot reserve %ld MiB of address space; raise ulimit -v",
                (long)(size >> 20));
    return (void *)align_up((uint64_t)start, alignment);
}

void *allocate_forever(size_t size)
{
    static uint8_t *next;
    static size_t room;

    size = align_up(size, 16);
    if (size > room) {
        room = align_up(size, 16 * PAGE_BYTES);
        next = reserve_memory(room, PAGE_BYTES);
    }
    room -= size;
    next += size;
    return next - size;
}
