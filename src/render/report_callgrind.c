/* The callgrind format, for KCachegrind and callgrind_annotate. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/map.h"
#include "base/sort.h"
#include "explain/listing.h"
#include "profile/stacks.h"
#include "render/report.h"
#include "render/text.h"

struct edge {
    uint64_t key; /* the caller above the callee */
    uint64_t calls, inclusive;
};

typedef ARRAY(struct edge) edge_array;

/* The format numbers each kind of name on its own, and spells a name only the first time. */
struct writer {
    FILE *out;
    const struct profile *profile;
    struct map objects, files, functions;
    struct code_index index;
    listing instructions; /* of the function in hand */
};

/* A recursive call costs nothing, so the calls to a function add up to its inclusive count. */
static edge_array find_edges(const struct profile *profile)
{
    edge_array edges = {0};
    struct map numbers = {0};
    array_reserve(&edges, 1);
    for (struct stack_walk walk = stack_walk_start(profile); stack_walk_next(&walk);) {
        if (walk.context->parent == PROFILE_NONE)
            continue;
        uint64_t caller = profile->contexts.items[walk.context->parent].function;
        uint64_t key = caller << 32 | walk.context->function;
        uint64_t *number = map_put(&numbers, key);
        if (!*number) {
            array_push(&edges, (struct edge){.key = key});
            *number = edges.count;
        }
        edges.items[*number - 1].calls += walk.context->calls;
        edges.items[*number - 1].inclusive += walk.recursive ? 0 : walk.inclusive;
    }
    map_free(&numbers);
    array_sort(&edges, key);
    return edges;
}

static void write_name(FILE *out, const char *field, struct map *numbers, const char *name)
{
    uint64_t *number = map_put(numbers, hash_text(name));
    if (*number) {
        fprintf(out, "%s=(%" PRIu64 ")\n", field, *number);
        return;
    }
    *number = numbers->count;
    text_line(out, "%s=(%" PRIu64 ") %s", field, *number, *name ? name : "???");
}

static const char *file_of(const struct profile_function *function)
{
    return function->file ? function->file : "???";
}

static void write_identity(struct writer *writer, const struct profile_function *function,
                           bool is_callee)
{
    const char *object = writer->profile->modules.items[function->module].path;
    write_name(writer->out, is_callee ? "cob" : "ob", &writer->objects, object);
    write_name(writer->out, is_callee ? "cfi" : "fl", &writer->files, file_of(function));
    write_name(writer->out, is_callee ? "cfn" : "fn", &writer->functions, function->name);
}

static void write_cost(FILE *out, uint64_t address, uint32_t line, uint64_t instructions)
{
    fprintf(out, "0x%" PRIx64 " %" PRIu32 " %" PRIu64 "\n", address, line, instructions);
}

static void write_call(struct writer *writer, const struct profile_function *caller,
                       const struct edge *edge)
{
    const struct profile_function *callee = &writer->profile->functions.items[(uint32_t)edge->key];
    write_identity(writer, callee, true);
    /* After "calls=0", readers take the next line for the caller's own cost. */
    fprintf(writer->out, "calls=%" PRIu64 " 0x%" PRIx64 " %" PRIu32 "\n", MAX(edge->calls, 1),
            callee->address, callee->line);
    write_cost(writer->out, caller->address, caller->line, edge->inclusive);
}

static void write_instructions(struct writer *writer, uint32_t index)
{
    const struct profile_function *function = &writer->profile->functions.items[index];
    const struct profile_module *module = &writer->profile->modules.items[function->module];
    const char *home = file_of(function);
    const char *current = home;
    listing_fill(&writer->instructions, &writer->index, index);
    array_each (instruction, &writer->instructions) {
        if (!instruction->count)
            continue;
        uint64_t address = function->address + instruction->offset;
        const struct profile_line *row = profile_line_at(module, address);
        const char *file = row ? module->source_files.items[row->file] : home;
        if (strcmp(file, current) != 0)
            write_name(writer->out, strcmp(file, home) == 0 ? "fe" : "fi", &writer->files, file);
        current = file;
        write_cost(writer->out, address, row ? row->line : 0, instruction->count);
    }
}

static void write_header(FILE *out, const struct profile *profile, uint64_t total)
{
    char *command = text_command(profile);
    fputs("# callgrind format\nversion: 1\ncreator: tare\n", out);
    text_line(out, "cmd: %s", command);
    free(command);
    if (profile_fact(profile, "only"))
        text_line(out, "desc: Only: %s", profile_fact(profile, "only"));
    array_each (warning, &profile->warnings)
        text_line(out, "desc: Warning: %s", *warning);
    fprintf(out, "positions: instr line\nevents: Ir\nsummary: %" PRIu64 "\n", total);
}

void report_callgrind(FILE *out, const struct profile *profile,
                      const struct report_options *options)
{
    (void)options;
    struct writer writer = {out, profile, .index = code_index_make(profile, PROFILE_NONE)};
    uint64_t total = 0;
    array_each (function, &profile->functions)
        total += function->instructions;
    write_header(out, profile, total);
    edge_array edges = find_edges(profile);
    size_t next = 0;
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        fputc('\n', out);
        write_identity(&writer, &profile->functions.items[i], false);
        for (; next < edges.count && edges.items[next].key >> 32 == i; next++)
            write_call(&writer, &profile->functions.items[i], &edges.items[next]);
        write_instructions(&writer, i);
    }
    fprintf(out, "\ntotals: %" PRIu64 "\n", total);
    array_free(&edges);
    array_free(&writer.instructions);
    code_index_free(&writer.index);
    map_free(&writer.objects);
    map_free(&writer.files);
    map_free(&writer.functions);
}
