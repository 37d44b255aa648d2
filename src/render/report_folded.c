/* Folded stacks, as flame graph tools read them: "main;parse;next 1200". */
#include <inttypes.h>
#include <string.h>

#include "profile/stacks.h"
#include "render/report.h"
#include "render/text.h"

/* Every line repeats its whole stack, so without a limit deep recursion would take terabytes. */
enum {
    MOST_FRAMES = 1000
};

struct folder {
    FILE *out;
    char **frames; /* each function's name */
    byte_array path;
    size_t ends[MOST_FRAMES + 1]; /* the path's length with that many frames */
    uint64_t *too_deep;           /* each function's instructions beyond the path's last frame */
    ARRAY(uint32_t) too_deep_functions;
};

static char *frame_name(const struct profile_function *function)
{
    char *name = text_printable(function->name);
    for (char *separator = name; (separator = strchr(separator, ';'));)
        *separator = ':';
    return name;
}

static void write_line(struct folder *folder, const char *gap, uint32_t function, uint64_t count)
{
    if (!count)
        return;
    if (folder->path.count)
        fwrite(folder->path.items, 1, folder->path.count, folder->out);
    fprintf(folder->out, "%s%s %" PRIu64 "\n", gap, folder->frames[function], count);
}

static void write_too_deep(struct folder *folder)
{
    array_each (function, &folder->too_deep_functions) {
        write_line(folder, "[deeper];", *function, folder->too_deep[*function]);
        folder->too_deep[*function] = 0;
    }
    folder->too_deep_functions.count = 0;
}

static void fold(struct folder *folder, const struct profile_context *context, size_t depth)
{
    if (depth >= MOST_FRAMES) {
        if (!folder->too_deep[context->function])
            array_push(&folder->too_deep_functions, context->function);
        folder->too_deep[context->function] += context->instructions;
        return;
    }
    write_too_deep(folder);
    folder->path.count = folder->ends[depth];
    write_line(folder, "", context->function, context->instructions);
    const char *frame = folder->frames[context->function];
    bytes_append(&folder->path, frame, strlen(frame));
    array_push(&folder->path, ';');
    folder->ends[depth + 1] = folder->path.count;
}

void report_folded(FILE *out, const struct profile *profile, const struct report_options *options)
{
    (void)options;
    size_t count = profile->functions.count;
    struct folder folder = {out, xcalloc(count + 1, sizeof *folder.frames),
                            .too_deep = xcalloc(count + 1, sizeof *folder.too_deep)};
    for (size_t i = 0; i < count; i++)
        folder.frames[i] = frame_name(&profile->functions.items[i]);
    for (struct stack_walk walk = stack_walk_start(profile); stack_walk_next(&walk);)
        fold(&folder, walk.context, walk.depth);
    write_too_deep(&folder);
    for (uint32_t i = 0; i < count; i++) {
        if (!profile->contexts.count)
            write_line(&folder, "", i, profile->functions.items[i].instructions);
        free(folder.frames[i]);
    }
    free(folder.frames);
    free(folder.too_deep);
    array_free(&folder.too_deep_functions);
    array_free(&folder.path);
}
