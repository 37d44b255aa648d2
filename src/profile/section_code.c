/* The sections of one module: its machine code, how often it ran, and its source lines. */
#include "profile/sections.h"

/* A run starts with its ending, and with which of its optional fields follow. */
enum {
    RUN_ENDING_MASK = 7,
    RUN_HAS_TARGET = 8,
    RUN_TARGET_ELSEWHERE = 16,
    RUN_NEW_FUNCTION = 32,
    RUN_NEW_CODE = 64,
    RUN_HAS_REPEATS = 128,
    RUN_SHAPE_LIMIT = 256,
};

static bool holds_code(const struct profile_module *module, uint32_t offset, uint32_t size)
{
    return (uint64_t)offset + size <= module->code.count;
}

static bool holds_function(const struct profile *profile, uint32_t module, uint32_t function)
{
    return function < profile->functions.count &&
           profile->functions.items[function].module == module;
}

static void transfer_code(struct codec *codec, struct profile *profile, uint32_t index)
{
    codec_verbatim(codec, &profile->modules.items[index].code);
}

static void transfer_parts(struct codec *codec, struct profile *profile, uint32_t index)
{
    struct profile_module *module = &profile->modules.items[index];
    uint64_t address = 0;
    codec_array(codec, &module->parts, 4);
    array_each (part, &module->parts) {
        codec_ascending(codec, &part->address, &address);
        codec_u32(codec, &part->size);
        codec_u32(codec, &part->code);
        codec_u32(codec, &part->function);
        codec_require(codec, holds_code(module, part->code, part->size) &&
                                 holds_function(profile, index, part->function));
    }
}

/* Where a run's code is if it follows on from the previous run's, as it nearly always does. */
static uint32_t expected_code(const struct profile_run *run, const struct profile_run *previous)
{
    return previous->code + (uint32_t)(run->address - previous->address);
}

static unsigned run_shape(const struct profile_run *run, const struct profile_run *previous,
                          uint32_t module)
{
    bool has_target = run->target_module != PROFILE_NONE;
    return (unsigned)run->ending | (has_target ? RUN_HAS_TARGET : 0) |
           (has_target && run->target_module != module ? RUN_TARGET_ELSEWHERE : 0) |
           (run->function != previous->function ? RUN_NEW_FUNCTION : 0) |
           (run->code != expected_code(run, previous) ? RUN_NEW_CODE : 0) |
           (run->rep_iterations ? RUN_HAS_REPEATS : 0);
}

/* Changes `run` in both directions: the fields that the shape leaves out get their defaults. */
static void transfer_run(struct codec *codec, const struct profile *profile, uint32_t module,
                         struct profile_run *run, const struct profile_run *previous)
{
    unsigned shape = run_shape(run, previous, module);
    codec_below(codec, &shape, RUN_SHAPE_LIMIT);
    run->ending = shape & RUN_ENDING_MASK;
    uint64_t address = previous->address;
    codec_ascending(codec, &run->address, &address);
    codec_u32(codec, &run->size);
    codec_u32(codec, &run->instructions);
    codec_u32(codec, &run->loads);
    codec_u32(codec, &run->stores);
    codec_u64(codec, &run->count);
    if (run->ending == ENDS_CONDITIONAL)
        codec_u64(codec, &run->taken);
    if (shape & RUN_HAS_REPEATS)
        codec_u64(codec, &run->rep_iterations);
    if (shape & RUN_HAS_TARGET)
        run->target = codec_near(codec, run->target, run->address);
    if (shape & RUN_TARGET_ELSEWHERE)
        codec_below(codec, &run->target_module, profile->modules.count);
    else
        run->target_module = shape & RUN_HAS_TARGET ? module : PROFILE_NONE;
    if (shape & RUN_NEW_FUNCTION)
        codec_u32(codec, &run->function);
    else
        run->function = previous->function;
    if (shape & RUN_NEW_CODE)
        codec_u32(codec, &run->code);
    else
        run->code = expected_code(run, previous);
}

/* Runs are most of a profile. Flattened, and with the codec in a local, this is much quicker. */
__attribute__((flatten)) static void transfer_runs(struct codec *codec, struct profile *profile,
                                                   uint32_t index)
{
    struct profile_module *module = &profile->modules.items[index];
    const struct profile_run *previous = &(struct profile_run){0};
    codec_array(codec, &module->runs, 7);
    struct codec local = *codec;
    array_each (stored, &module->runs) {
        struct profile_run run = *stored;
        transfer_run(&local, profile, index, &run, previous);
        if (local.reading) {
            codec_require(
                &local, run.ending <= ENDS_RETURN && holds_function(profile, index, run.function) &&
                            (run.code == PROFILE_NONE || holds_code(module, run.code, run.size)));
            *stored = run;
        }
        previous = stored;
    }
    *codec = local;
}

static void transfer_lines(struct codec *codec, struct profile *profile, uint32_t index)
{
    struct profile_module *module = &profile->modules.items[index];
    uint64_t address = 0;
    codec_texts(codec, &module->source_files);
    codec_array(codec, &module->lines, 2);
    array_each (row, &module->lines) {
        codec_ascending(codec, &row->address, &address);
        codec_u32(codec, &row->line);
        if (row->line)
            codec_below(codec, &row->file, module->source_files.count);
    }
}

const struct section code_section = {"CODE", .transfer_module = transfer_code};
const struct section parts_section = {"PART", .transfer_module = transfer_parts};
const struct section runs_section = {"RUNS", .transfer_module = transfer_runs};
const struct section lines_section = {"LINE", .transfer_module = transfer_lines};
