#include "render/diff.h"
#include "render/json.h"
#include "render/memory_diff.h"
#include "render/sample_diff.h"

static void write_comparison(struct json *json, const struct diff_total *total)
{
    for (enum side side = OLD; side < SIDES; side++)
        if (total->figures[side])
            json_figure(json, diff_side_name(side), total->figures[side]);
    if (total->incomparable || !total->figures[OLD] || !total->figures[NEW]) {
        json_text(json, "incomparable", total->incomparable);
        return;
    }
    if (total->figures[OLD]->is_count && total->figures[NEW]->is_count)
        json_signed(json, "change",
                    (int64_t)(total->figures[NEW]->count - total->figures[OLD]->count));
    else
        json_double(json, "change", total->change);
    if (total->figures[OLD]->range != RANGE_NONE || total->figures[NEW]->range != RANGE_NONE)
        json_bool(json, "within_noise", total->within_noise);
}

static void write_cost(struct json *json, const char *key, const struct diff_cost *cost)
{
    json_begin_object(json, key);
    if (cost->function)
        json_text(json, "id", cost->function->id);
    json_count(json, "calls", cost->calls);
    json_count(json, "instructions", cost->instructions);
    json_count(json, "rep_iterations", cost->rep_iterations);
    if (cost->own_instructions != cost->instructions)
        json_count(json, "own_instructions", cost->own_instructions);
    json_end_object(json);
}

static void write_callers(struct json *json, const struct diff_function *function)
{
    json_begin_array(json, "callers");
    array_each (caller, &function->callers) {
        json_begin_object(json, NULL);
        json_text(json, "name", caller->name ? caller->name : "[through pointers]");
        json_count(json, "old_calls", caller->calls[OLD]);
        json_count(json, "new_calls", caller->calls[NEW]);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_moves(struct json *json, const struct diff_function *function)
{
    json_begin_array(json, "inlined");
    array_each (move, &function->moves) {
        json_begin_object(json, NULL);
        json_text(json, "name", move->callee);
        json_text(json, "inlined_in", diff_side_name(!move->apart));
        json_count(json, "calls", move->calls);
        json_count(json, "instructions", move->instructions);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_place(struct json *json, const struct diff_place *place)
{
    static const char *const kinds[] = {[PLACE_LOOP] = "loop",
                                        [PLACE_BRANCH] = "branch",
                                        [PLACE_STRETCH] = "code",
                                        [PLACE_REPEAT] = "rep",
                                        [PLACE_PADDING] = "padding"};
    json_begin_object(json, "place");
    json_text(json, "kind", kinds[place->kind]);
    json_count(json, "address", place->address);
    if (place->file) {
        json_text(json, "file", place->file);
        json_count(json, "line", place->line);
    }
    if (place->source)
        json_text(json, "source", place->source);
    json_count(json, "old_passes", place->passes[OLD]);
    json_count(json, "new_passes", place->passes[NEW]);
    if (place->kind == PLACE_BRANCH) {
        json_count(json, "old_taken", place->taken[OLD]);
        json_count(json, "new_taken", place->taken[NEW]);
    }
    json_end_object(json);
}

static void write_function(struct json *json, struct arena *arena,
                           const struct diff_function *function)
{
    json_begin_object(json, NULL);
    json_text(json, "id", function->id);
    json_text(json, "name", function->name);
    json_text(json, "module", function->module);
    if (function->file)
        json_text(json, "file", function->file);
    for (enum side side = OLD; side < SIDES; side++)
        write_cost(json, diff_side_name(side), &function->costs[side]);
    json_signed(json, "change", function->change);
    json_signed(json, "from_calls", function->from_calls);
    json_signed(json, "from_work", function->from_work);
    if (function->code == CODE_UNKNOWN)
        json_text(json, "same_code", NULL);
    else
        json_bool(json, "same_code", function->code == CODE_SAME);
    json_text(json, "cause", diff_cause_name(function->cause));
    if (function->cause != CAUSE_NONE)
        json_text(json, "explanation", diff_reason(arena, function));
    write_callers(json, function);
    if (function->moves.count)
        write_moves(json, function);
    if (function->place.kind != PLACE_NONE)
        write_place(json, &function->place);
    json_end_object(json);
}

static void write_gate(struct json *json, const struct gate *gate)
{
    json_begin_object(json, "gate");
    json_bool(json, "exceeded", gate->exceeded);
    json_begin_array(json, "checks");
    array_each (check, &gate->checks) {
        json_begin_object(json, NULL);
        json_text(json, "name", check->subject.name);
        json_text(json, "limit", check->limit.amount_text);
        write_comparison(json, &check->subject);
        json_bool(json, "exceeded", check->exceeded);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static void write_regions(struct json *json, const struct diff *diff)
{
    json_begin_array(json, "regions");
    array_each (row, &diff->regions) {
        json_begin_object(json, NULL);
        json_text(json, "name", row->name);
        json_begin_object(json, "passes");
        for (enum side side = OLD; side < SIDES; side++)
            if (row->regions[side])
                json_count(json, diff_side_name(side), region_passes(row->regions[side]));
        json_end_object(json);
        json_begin_object(json, "per_pass");
        array_each (total, &row->per_pass) {
            json_begin_object(json, total->name);
            write_comparison(json, total);
            json_end_object(json);
        }
        json_end_object(json);
        json_end_object(json);
    }
    json_end_array(json);
}

void diff_json(FILE *out, const struct diff *diff, const struct diff_options *options)
{
    struct json json = {.out = out};
    struct arena arena = {0};
    json_begin_document(&json, "diff");
    json_text(&json, "summary", diff_headline(&arena, diff));
    json_texts(&json, "warnings", &diff->warnings);
    if (options->gate->checks.count)
        write_gate(&json, options->gate);
    json_begin_object(&json, "totals");
    array_each (total, &diff->totals) {
        json_begin_object(&json, total->name);
        write_comparison(&json, total);
        json_end_object(&json);
    }
    json_end_object(&json);
    memory_diff_json(&json, diff, options->top);
    sample_diff_json(&json, diff, options->top);
    if (diff->regions.count)
        write_regions(&json, diff);
    if (diff->functions.count) {
        json_begin_array(&json, "functions");
        for (size_t i = 0; i < diff->functions.count && (!options->top || i < options->top); i++)
            write_function(&json, &arena, &diff->functions.items[i]);
        json_end_array(&json);
    }
    json_end_object(&json);
    arena_free(&arena);
}
