#include "symbols/sources.h"

#include <ctype.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/io.h"
#include "base/sort.h"

enum {
    LARGEST_SOURCE = 32 << 20,
    LONGEST_LINE = 240
};

static bool earlier(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec < b.tv_sec : a.tv_nsec < b.tv_nsec;
}

/* The change time gives away a file that was moved here, or copied with its old date. */
static bool built_from(const struct stat *source, const struct stat *program)
{
    return S_ISREG(source->st_mode) && source->st_size <= LARGEST_SOURCE &&
           earlier(source->st_mtim, program->st_mtim) && earlier(source->st_ctim, program->st_ctim);
}

/* Leaves `text` empty unless the file is the one that was compiled. */
static void read_source(byte_array *text, const char *path, const struct stat *program)
{
    struct stat status;
    text->count = 0;
    if (path[0] != '/' || stat(path, &status) != 0 || !built_from(&status, program))
        return;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return;
    array_reserve(text, (size_t)status.st_size + 1);
    ssize_t size = read_fully(fd, text->items, (size_t)status.st_size);
    if (size > 0 && fstat(fd, &status) == 0 && built_from(&status, program))
        text->count = (size_t)size;
    close(fd);
}

struct cursor {
    const char *next, *end;
    uint32_t line; /* that starts at `next` */
};

/* NULL if the file has no such line. Lines must be asked for in order. */
static const char *copy_line(struct arena *arena, struct cursor *cursor, uint32_t line)
{
    while (cursor->next < cursor->end) {
        const char *start = cursor->next;
        const char *newline = memchr(start, '\n', (size_t)(cursor->end - start));
        size_t length = (size_t)((newline ? newline : cursor->end) - start);
        cursor->next = newline ? newline + 1 : cursor->end;
        if (cursor->line++ < line)
            continue;
        while (length && isspace((unsigned char)start[length - 1]))
            length--;
        return arena_text(arena, start, MIN(length, LONGEST_LINE));
    }
    return NULL;
}

static void keep_text(struct arena *arena, struct profile_module *module,
                      const struct stat *program)
{
    ARRAY(struct profile_source) wanted = {0};
    array_each (row, &module->lines)
        if (row->line)
            array_push(&wanted, (struct profile_source){.key = profile_source_key(row)});
    array_sort(&wanted, key);

    byte_array text = {0};
    struct cursor cursor = {0};
    uint64_t previous = UINT64_MAX;
    array_each (source, &wanted) {
        if (source->key == previous)
            continue;
        if (source->key >> 32 != previous >> 32) {
            read_source(&text, module->source_files.items[source->key >> 32], program);
            const char *start = text.count ? (const char *)text.items : "";
            cursor = (struct cursor){start, start + text.count, 1};
        }
        previous = source->key;
        source->text = copy_line(arena, &cursor, (uint32_t)source->key);
        if (source->text)
            array_push(&module->sources, *source);
    }
    array_free(&text);
    array_free(&wanted);
}

static void keep_fixed_addresses(struct profile_module *module, const struct image *image)
{
    if (elf64_getehdr(image->elf)->e_type != ET_EXEC)
        return;
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (segment->p_type != PT_LOAD)
            continue;
        if (!module->fixed_end)
            module->fixed_start = segment->p_vaddr;
        module->fixed_end = MAX(module->fixed_end, segment->p_vaddr + segment->p_memsz);
    }
}

void sources_keep(struct profile *profile, uint32_t module, const struct image *image)
{
    struct profile_module *stored = &profile->modules.items[module];
    keep_fixed_addresses(stored, image);
    struct stat program;
    if (!stored->lines.count || stat(image->path, &program) != 0)
        return;
    struct file_identity identity = file_identity(&program);
    if (file_identity_equal(&identity, &image->identity))
        keep_text(&profile->arena, stored, &program);
}
