/* The sections that name modules and functions, and say who called whom. */
#include "profile/sections.h"

static void transfer_modules(struct codec *codec, struct profile *profile)
{
    codec_array(codec, &profile->modules, 4);
    array_each (module, &profile->modules) {
        codec_below(codec, &module->kind, MODULE_KIND_LIMIT);
        codec_text(codec, &module->path);
        codec_optional_text(codec, &module->build_id);
        codec_optional_text(codec, &module->debug_path);
    }
}

static void transfer_functions(struct codec *codec, struct profile *profile)
{
    codec_array(codec, &profile->functions, 11);
    array_each (function, &profile->functions) {
        codec_text(codec, &function->id);
        codec_text(codec, &function->name);
        codec_optional_text(codec, &function->symbol);
        codec_optional_text(codec, &function->file);
        codec_u32(codec, &function->line);
        codec_below(codec, &function->module, profile->modules.count);
        codec_u32(codec, &function->flags);
        codec_u64(codec, &function->address);
        codec_u64(codec, &function->calls);
        codec_u64(codec, &function->instructions);
        codec_u64(codec, &function->rep_iterations);
    }
}

static void transfer_calls(struct codec *codec, struct profile *profile)
{
    uint32_t previous_callee = 0;
    codec_array(codec, &profile->calls, 3);
    array_each (call, &profile->calls) {
        codec_below(codec, &call->callee, profile->functions.count);
        codec_below(codec, &call->caller, profile->functions.count);
        codec_u64(codec, &call->calls);
        codec_require(codec, call->callee >= previous_callee);
        previous_callee = call->callee;
    }
}

const struct section modules_section = {"MODS", .transfer = transfer_modules};
const struct section functions_section = {"FUNC", .transfer = transfer_functions};
const struct section calls_section = {"CALL", .transfer = transfer_calls};
