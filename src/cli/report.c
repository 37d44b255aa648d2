/* tare report */
#include "render/report.h"
#include "cli/flags.h"
#include "cli/output.h"
#include "profile/file.h"
#include "render/annotate.h"
#include "symbols/lines.h"

enum need {
    NEEDS_COUNTS = 1, /* of instructions, by function */
    NEEDS_LINES = 2,
    NEEDS_STACKS = 4, /* or else it says less */
};

static const struct format {
    const char *name;
    void (*write)(FILE *, const struct profile *, const struct report_options *);
    size_t default_top;
    unsigned needs;
} formats[] = {
    {"text", report_text, 25, 0},
    {"json", report_json, 0, 0},
    {"csv", report_csv, 0, 0},
    {"html", report_html, 0, NEEDS_LINES},
    {"callgrind", report_callgrind, 0, NEEDS_COUNTS | NEEDS_LINES},
    {"folded", report_folded, 0, NEEDS_COUNTS | NEEDS_STACKS},
};

static bool prepare_for(const struct format *format, struct profile *profile, struct error *error)
{
    bool counted = false;
    array_each (function, &profile->functions)
        counted |= function->instructions != 0;
    if ((format->needs & NEEDS_COUNTS) && !counted)
        return fail(error,
                    "the %s format needs instructions by function, and this profile has none; "
                    "make one with tare count --stacks",
                    format->name);
    if ((format->needs & NEEDS_STACKS) && !profile->contexts.count)
        fputs("tare: this profile has no call stacks, so each function stands alone; "
              "for stacks, run tare count --stacks\n",
              stderr);
    for (uint32_t i = 0; (format->needs & NEEDS_LINES) && counted && i < profile->modules.count;
         i++)
        lines_look_up(profile, i);
    return true;
}

static const struct annotate_format {
    const char *name;
    void (*write)(FILE *, const struct profile *, const index_array *);
} annotate_formats[] = {
    {"text", annotate_text},
    {"json", annotate_json},
};

static int annotate_function(const struct command *command, const char *path, const char *name,
                             const char *format_name)
{
    size_t format = flag_choice(command, "format with --annotate", format_name, annotate_formats);
    struct profile profile;
    struct error error = {0};
    index_array functions = {0};
    bool found =
        profile_read(&profile, path, &error) && annotate_find(&functions, &profile, name, &error);
    array_each (function, &functions)
        lines_look_up(&profile, profile.functions.items[*function].module);
    if (found)
        annotate_formats[format].write(stdout, &profile, &functions);
    array_free(&functions);
    profile_free(&profile);
    return found ? finish_printing(0) : command_failed(command, &error);
}

static int run(const struct command *command, char **arguments)
{
    const char *format_name = "text";
    struct report_options options = {0};
    bool top_given = false;
    const char *annotated = NULL;
    const struct flag flags[] = {
        {"annotate", 0, "FUNC", "show a function's lines and instructions, with their counts",
         .text = &annotated},
        {"format", 0, "FORMAT", "text (the default), json, csv, html, callgrind or folded",
         .text = &format_name},
        {"top", 0, "N", "list the N costliest functions, or all for 0", .given = &top_given,
         .number = &options.top},
        {0},
    };
    const char *path =
        flags_among_operands(command, flags, arguments, 1) ? arguments[0] : DEFAULT_PROFILE;
    if (annotated)
        return annotate_function(command, path, annotated, format_name);
    const struct format *format = &formats[flag_choice(command, "format", format_name, formats)];
    if (!top_given)
        options.top = format->default_top;

    struct profile profile;
    struct error error = {0};
    if (!profile_read(&profile, path, &error))
        return command_failed(command, &error);
    bool ready = prepare_for(format, &profile, &error);
    if (ready)
        format->write(stdout, &profile, &options);
    profile_free(&profile);
    return ready ? finish_printing(0) : command_failed(command, &error);
}

const struct command report_command = {
    .name = "report",
    .summary = "show a profile",
    .usage = "[FLAGS] [FILE]",
    .description =
        "Shows the profile in FILE (default: " DEFAULT_PROFILE "). A profile is complete in\n"
        "itself: it reads the same after the program is rebuilt or deleted. Text lists\n"
        "25 functions unless told otherwise; other formats list them all.\n",
    .examples = "  tare report --top 50\n"
                "  tare report --annotate main\n"
                "  tare report before.tare --format json | jq .totals.instructions.value\n"
                "  tare report --format csv > functions.csv\n"
                "  tare report --format html > profile.html\n",
    .failure_status = STATUS_ERROR,
    .run = run,
};
