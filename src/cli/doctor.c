/* tare doctor */
#include "render/doctor.h"
#include "cli/flags.h"

static const struct format {
    const char *name;
    void (*write)(FILE *, const struct diagnosis *);
} formats[] = {
    {"text", doctor_text},
    {"json", doctor_json},
};

static int run(const struct command *command, char **arguments)
{
    const char *format_name = "text";
    const struct flag flags[] = {
        {"format", 0, "FORMAT", "text (the default) or json", .text = &format_name},
        {0},
    };
    flags_among_operands(command, flags, arguments, 0);
    const struct format *format = &formats[flag_choice(command, "format", format_name, formats)];

    struct checkup checkup;
    struct diagnosis diagnosis;
    checkup_run(&checkup);
    diagnose(&diagnosis, &checkup);
    format->write(stdout, &diagnosis);
    diagnosis_free(&diagnosis);
    return finish_printing(0);
}

const struct command doctor_command = {
    .name = "doctor",
    .summary = "say what works on this machine, and what would fix the rest",
    .usage = "[FLAGS]",
    .description = "Tries each way of measuring, as the user who runs it. It changes nothing, and\n"
                   "its exit status is 0 whatever it finds.\n",
    .examples = "  tare doctor\n"
                "  tare doctor --format json | jq '.checks[] | select(.name == \"pmu\").ok'\n",
    .failure_status = STATUS_ERROR,
    .run = run,
};
