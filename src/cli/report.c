/* tare report */
#include "render/report.h"
#include "cli/flags.h"
#include "cli/output.h"
#include "profile/file.h"

static const struct format {
    const char *name;
    void (*write)(FILE *, const struct profile *, const struct report_options *);
    size_t default_top;
} formats[] = {
    {"text", report_text, 25},
    {"json", report_json, 0},
    {"csv", report_csv, 0},
};

static int run(const struct command *command, char **arguments)
{
    const char *format_name = "text";
    struct report_options options = {0};
    bool top_given = false;
    const struct flag flags[] = {
        {"format", 0, "FORMAT", "text (the default), json or csv", .text = &format_name},
        {"top", 0, "N", "list the N costliest functions, or all for 0", .given = &top_given,
         .number = &options.top},
        {0},
    };
    const char *path =
        flags_among_operands(command, flags, arguments, 1) ? arguments[0] : DEFAULT_PROFILE;
    const struct format *format = &formats[flag_choice(command, "format", format_name, formats)];
    if (!top_given)
        options.top = format->default_top;

    struct profile profile;
    struct error error = {0};
    if (!profile_read(&profile, path, &error))
        return command_failed(command, &error);
    format->write(stdout, &profile, &options);
    profile_free(&profile);
    return finish_printing(0);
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
                "  tare report before.tare --format json | jq .totals.instructions.value\n"
                "  tare report --format csv > functions.csv\n",
    .failure_status = STATUS_ERROR,
    .run = run,
};
