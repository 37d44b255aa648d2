/* The panels of an exact count. Scripts know a function by its row in the table. */
#include <string.h>
#include <sys/param.h>

#include "base/sort.h"
#include "explain/annotate.h"
#include "profile/ranking.h"
#include "profile/stacks.h"
#include "render/html.h"
#include "render/report.h"
#include "render/text.h"

/* These keep a compiler's page to a few megabytes. */
enum {
    MOST_FRAMES = 30000,
    DEEPEST_FRAME = 200,
    MOST_ANNOTATED_INSTRUCTIONS = 40000,
    MOST_MODULES = 8,
};

struct page {
    FILE *out;
    const struct profile *profile;
    rank_array ranks; /* all functions */
    size_t listed;    /* how many of them the table has */
    uint32_t *rows;   /* each function's place in `ranks` */
    uint64_t total;
};

/* Rounded to one part in `scale`, which keeps it short. */
static void write_quotient(struct json *json, uint64_t amount, uint64_t divisor, double scale)
{
    if (divisor)
        json_double(json, NULL,
                    (double)(uint64_t)((double)amount * scale / (double)divisor + 0.5) / scale);
    else
        json_text(json, NULL, NULL);
}

static void write_row(struct json *json, const struct page *page,
                      const struct profile_function *function)
{
    bool calls_known = !(function->flags & FUNCTION_CALLS_UNKNOWN);
    json_begin_array(json, NULL);
    if (page->profile->contexts.count)
        json_count(json, NULL, function->inclusive);
    json_count(json, NULL, function->instructions);
    write_quotient(json, function->instructions, page->total, 1e6);
    if (calls_known)
        json_count(json, NULL, function->calls);
    else
        json_text(json, NULL, NULL);
    write_quotient(json, function->instructions, function->calls, 10);
    html_data_text(json, NULL, function->name);
    html_data_text(json, NULL, function->file ? basename(function->file) : "");
    html_data_text(json, NULL,
                   profile_module_name(&page->profile->modules.items[function->module]));
    json_end_array(json);
}

static void write_table(const struct page *page)
{
    static const struct html_column columns[] = {
        {"inclusive", "count"}, {"instructions", "count"}, {"share", "share"}, {"calls", "count"},
        {"per call", "ratio"},  {"function", "name"},      {"file", "text"},   {"module", "text"},
    };
    bool stacks = page->profile->contexts.count;
    struct html_data data;
    html_begin_panel(page->out, "functions", "Functions", "Select one for its callers and code.");
    html_begin_table(&data, columns + !stacks, LENGTH(columns) - !stacks);
    for (size_t row = 0; row < page->listed; row++)
        write_row(&data.json, page, &page->profile->functions.items[page->ranks.items[row].index]);
    html_end_table(&data, page->out);
    html_end_panel(page->out);
}

/* The inclusive count that a context must exceed to be drawn. */
static uint64_t frame_threshold(const struct profile *profile)
{
    rank_array sizes = {0};
    for (struct stack_walk walk = stack_walk_start(profile); stack_walk_next(&walk);)
        if (walk.depth < DEEPEST_FRAME)
            array_push(&sizes, (struct rank){.key = ~walk.inclusive});
    array_sort(&sizes, key);
    uint64_t threshold = sizes.count > MOST_FRAMES ? ~sizes.items[MOST_FRAMES].key : 0;
    array_free(&sizes);
    return threshold;
}

static void write_frames(const struct page *page)
{
    const struct profile *profile = page->profile;
    uint64_t threshold = frame_threshold(profile);
    struct html_data data;
    struct json *json = &data.json;
    html_begin_data(&data);
    json_count(json, "total", page->total);
    json_begin_array(json, "frames");
    for (struct stack_walk walk = stack_walk_start(profile); stack_walk_next(&walk);) {
        if (walk.depth >= DEEPEST_FRAME || walk.inclusive <= threshold)
            continue;
        uint32_t row = page->rows[walk.context->function];
        json_begin_array(json, NULL);
        json_count(json, NULL, walk.depth);
        json_count(json, NULL, row);
        json_count(json, NULL, walk.inclusive);
        json_count(json, NULL, walk.context->calls);
        if (row >= page->listed)
            html_data_text(json, NULL, profile->functions.items[walk.context->function].name);
        json_end_array(json);
    }
    json_end_array(json);
    html_end_data(&data, page->out, "flame");
}

static void write_flame_graph(const struct page *page)
{
    bool stacks = page->profile->contexts.count;
    html_begin_panel(page->out, "flame", "Flame graph",
                     stacks ? "Width is instructions, and callees hang below their callers. "
                              "Select a frame to zoom in."
                            : "This profile has no call stacks. For a flame graph and inclusive "
                              "counts, run tare count --stacks.");
    if (stacks)
        write_frames(page);
    html_end_panel(page->out);
}

static void write_annotation(struct json *json, const struct annotation *annotation, size_t row)
{
    json_begin_object(json, NULL);
    json_count(json, "row", row);
    json_begin_array(json, "files");
    const char *file = NULL;
    array_each (line, &annotation->lines) {
        if (!file || strcmp(file, line->file) != 0)
            html_data_text(json, NULL, file = line->file);
    }
    json_end_array(json);
    json_begin_array(json, "lines");
    size_t file_number = 0;
    array_each (line, &annotation->lines) {
        file_number += line != annotation->lines.items && strcmp(line[-1].file, line->file) != 0;
        json_begin_array(json, NULL);
        json_count(json, NULL, file_number);
        json_count(json, NULL, line->line);
        json_count(json, NULL, line->instructions);
        html_data_text(json, NULL, line->source);
        json_end_array(json);
    }
    json_end_array(json);
    json_begin_array(json, "instructions");
    array_each (instruction, &annotation->instructions) {
        json_begin_array(json, NULL);
        json_count(json, NULL, instruction->address);
        json_count(json, NULL, instruction->count);
        html_data_text(json, NULL, instruction->text);
        json_signed(json, NULL,
                    instruction->line == PROFILE_NONE ? -1 : (int64_t)instruction->line);
        if (instruction->count && (instruction->is_conditional || instruction->rep_iterations)) {
            json_text(json, NULL, instruction->is_conditional ? "taken" : "repeats");
            json_count(json, NULL,
                       instruction->is_conditional ? instruction->taken
                                                   : instruction->rep_iterations);
        }
        json_end_array(json);
    }
    json_end_array(json);
    json_end_object(json);
}

/* The costliest function is always there, however long; then whichever of the next ones fit. */
static void write_code(struct json *json, const struct page *page)
{
    size_t room = MOST_ANNOTATED_INSTRUCTIONS;
    json_begin_array(json, "code");
    for (size_t row = 0; row < page->listed && room > MOST_ANNOTATED_INSTRUCTIONS / 100; row++) {
        struct annotation annotation;
        annotate(&annotation, page->profile, page->ranks.items[row].index);
        if (!row || annotation.instructions.count <= room) {
            write_annotation(json, &annotation, row);
            room -= MIN(annotation.instructions.count, room / (row ? 1 : 2));
        }
        annotation_free(&annotation);
    }
    json_end_array(json);
}

static void write_details(const struct page *page)
{
    struct html_data data;
    struct json *json = &data.json;
    html_begin_panel(page->out, "function", "Function", NULL);
    html_begin_data(&data);
    json_begin_array(json, "calls");
    array_each (call, &page->profile->calls) {
        if (MAX(page->rows[call->caller], page->rows[call->callee]) >= page->listed)
            continue;
        json_begin_array(json, NULL);
        json_count(json, NULL, page->rows[call->caller]);
        json_count(json, NULL, page->rows[call->callee]);
        json_count(json, NULL, call->calls);
        json_end_array(json);
    }
    json_end_array(json);
    write_code(json, page);
    html_end_data(&data, page->out, "function");
    html_end_panel(page->out);
}

static void write_modules(const struct page *page)
{
    const struct profile *profile = page->profile;
    rank_array modules = {0};
    for (uint32_t i = 0; i < profile->modules.count; i++)
        array_push(&modules, (struct rank){UINT64_MAX, i});
    array_each (function, &profile->functions)
        if (function->module < modules.count)
            modules.items[function->module].key -= function->instructions;
    array_sort(&modules, key);
    struct arena arena = {0};
    struct html_bar bars[MOST_MODULES];
    size_t count = 0;
    for (; count < MIN(modules.count, LENGTH(bars)) && ~modules.items[count].key; count++) {
        uint64_t sum = ~modules.items[count].key;
        bars[count] = (struct html_bar){
            profile_module_name(&profile->modules.items[modules.items[count].index]),
            arena_strdup(&arena, grouped(sum).text), (double)sum};
    }
    html_begin_panel(page->out, "modules", "Instructions by module", NULL);
    html_bar_chart(page->out, bars, count, false);
    html_end_panel(page->out);
    arena_free(&arena);
    array_free(&modules);
}

void count_html(FILE *out, const struct profile *profile, const struct report_options *options)
{
    if (!profile->functions.count)
        return;
    struct page page = {out, profile, .ranks = rank_functions(profile, 0)};
    page.listed = options->top ? MIN(options->top, page.ranks.count) : page.ranks.count;
    page.rows = xcalloc(page.ranks.count, sizeof *page.rows);
    for (uint32_t row = 0; row < page.ranks.count; row++) {
        page.rows[page.ranks.items[row].index] = row;
        page.total += profile->functions.items[page.ranks.items[row].index].instructions;
    }
    write_flame_graph(&page);
    write_table(&page);
    write_details(&page);
    write_modules(&page);
    free(page.rows);
    array_free(&page.ranks);
}
